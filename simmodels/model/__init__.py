"""What the user describes, as frozen and valid objects."""
