"""The sections of a model file: arrivals, phases, routes, schedules and the run."""
