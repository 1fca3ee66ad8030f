"""Run the command as `python -m faceveil`."""

from faceveil.cli import main

raise SystemExit(main())
