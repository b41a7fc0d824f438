"""What users' own SimPy processes are given."""
