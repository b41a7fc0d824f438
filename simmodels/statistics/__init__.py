"""Estimates, intervals and settling times. Arrays go in and numbers come out."""
