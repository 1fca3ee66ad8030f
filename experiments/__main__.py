"""`python -m experiments` is `faceveil-lab`."""

from experiments.lab import main

raise SystemExit(main())
