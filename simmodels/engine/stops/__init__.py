"""What takes a channel or a unit out of use: shifts and breakdowns."""
