"""scikit-learn's splitters, with the same indices for the same seed."""
