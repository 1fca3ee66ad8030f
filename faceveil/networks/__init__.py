"""Plain PyTorch networks."""
