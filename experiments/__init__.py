"""The `faceveil-lab` command and its configs."""
