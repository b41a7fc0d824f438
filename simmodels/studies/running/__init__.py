"""Runs replications: here, on local workers or on a cluster, within a limit of effort."""
