"""One module a family of features, each with a ``cases()`` function."""
