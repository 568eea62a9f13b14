"""The one engine that fits and scores (candidate, fold) tasks."""
