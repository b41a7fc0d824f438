"""What a user asks of a line: prices, requirements and the terms that they name."""
