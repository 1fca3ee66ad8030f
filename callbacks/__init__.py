"""What a run measures and saves beside its training."""
