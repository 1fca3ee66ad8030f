"""Data sets of aligned faces."""
