"""A drop-in for ``sklearn.metrics``."""
