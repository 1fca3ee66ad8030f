"""Ways to perturb an aligned face, behind the ``Attack`` protocol."""
