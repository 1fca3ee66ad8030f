"""Protect photos against DeepFake face swaps, and detect swapped faces."""
