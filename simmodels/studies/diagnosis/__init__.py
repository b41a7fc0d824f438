"""What could make a result misleading, and what holds the line back."""
