"""The compiled engine, which runs plain first-in-first-out lines as one recursion."""
