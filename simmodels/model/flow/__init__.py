"""What follows from a model without simulating it: routes, work, size and stability."""
