"""Variants of the queue: other orders, patience, preemption, batches, and waiting for units."""
