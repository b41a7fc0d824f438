"""Exact steady-state results. They share no logic with the engines, so they check them."""
