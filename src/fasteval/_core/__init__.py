"""Checked arrays, label codes, threads, and the summaries that metrics are formulas over."""
