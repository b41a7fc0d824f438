"""Reads a file or a dict into a valid model, and makes that model's designs and variants."""
