"""`faceveil-lab evaluate`: any attacks against any victims."""
