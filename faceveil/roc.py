"""How well scores separate fakes from real faces."""

import numpy as np


def roc_curve(scores: np.ndarray, fake: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shares of real faces and of fakes that are flagged, from the highest threshold to the lowest."""
    fake = np.asarray(fake, bool)
    levels, ranks = np.unique(-np.asarray(scores, float), return_inverse=True)
    real, found = (np.bincount(ranks[part] + 1, minlength=len(levels) + 1).cumsum() for part in (~fake, fake))
    return real / real[-1], found / found[-1]


def area_under_curve(scores: np.ndarray, fake: np.ndarray) -> float:
    """Return the chance that a fake outscores a real face, a tie counting half. Both classes must be present."""
    false_alarms, found = roc_curve(scores, fake)
    return float(np.trapezoid(found, false_alarms))
