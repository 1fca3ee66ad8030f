"""The training logic of each model."""
