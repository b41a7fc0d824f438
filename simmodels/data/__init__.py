"""Observed times, read from tables and workbooks as people save them."""
