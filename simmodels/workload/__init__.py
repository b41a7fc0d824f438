"""What both engines are given: the plan of a run, random streams and arrival times."""
