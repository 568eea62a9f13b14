"""Benchmarks of fasteval beside scikit-learn and its peers: ``python -m benchmarks --help``."""
