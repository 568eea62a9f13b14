"""Compiled loops over arrays. They know nothing of scikit-learn, data frames or wording."""
