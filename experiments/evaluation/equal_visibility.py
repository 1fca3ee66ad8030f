"""Scale perturbations to one visibility, so that no attack wins merely by being louder."""

from collections.abc import Sequence

import cv2
import numpy as np
from torch import Tensor

from experiments.evaluation.shots import Shot, views
from faceveil.metrics import ssim
from faceveil.visibility import template_part

LARGEST_GAIN = 8.0
_ROUNDS = 4


def equally_visible(clean: Sequence[Shot], crops: Tensor, protected: Sequence[Shot], target: float) -> list[Shot]:
    """Scale each photo's change, up or down, until its face has the target SSIM; `crops` are the clean views."""
    gains, scaled = np.ones(len(clean)), list(protected)
    for _ in range(_ROUNDS):
        similarity = ssim(template_part(crops), template_part(views(scaled).to(crops.device))).cpu().numpy()
        # 1 - SSIM grows a little more slowly than the square of the gain.
        gains = np.minimum(gains * ((1 - target) / np.maximum(1 - similarity, 1e-9)) ** 0.55, LARGEST_GAIN)
        scaled = [
            after.showing(cv2.addWeighted(after.pixels, gain, before.pixels, 1 - gain, 0))
            for before, after, gain in zip(clean, protected, gains, strict=True)
        ]
    return scaled
