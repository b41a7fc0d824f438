"""Finding the distribution that describes observed times."""
