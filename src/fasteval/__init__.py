"""Fast, exact evaluation of machine-learning models."""
