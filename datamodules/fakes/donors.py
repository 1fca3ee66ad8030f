"""Find another photo's face that can pass for a crop's own, and bend it to fit."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.faces import FaceDataModule
from faceveil.transforms import blur, displace, luminance, resize

_SIDE = 40
# Among more, the nearest face would mostly be the same person's.
_CANDIDATES = 500
_FITTING_STEPS = 4


def _relief(crops: Tensor) -> Tensor:
    """Keep the features' places, and drop the light and the complexion."""
    grey = luminance(resize(crops, _SIDE))
    return ((grey + 0.05) / (blur(grey, 3.0) + 0.05)).log()


def _signature(crops: Tensor) -> Tensor:
    return F.normalize(_relief(crops)[..., 14:35, 8:32], dim=(2, 3))


def _nearest(crops: Tensor, signatures: Tensor) -> tuple[Tensor, Tensor]:
    """Return which signature each crop is most like, and whether that is as its mirror image."""
    likeness = _signature(crops).flatten(1) @ torch.cat([signatures, signatures.flip(-1)]).flatten(1).T
    nearest = (likeness - 2 * (likeness > 0.95)).argmax(1)  # The candidates may include the very photo.
    return nearest % len(signatures), nearest.view(-1, 1, 1, 1) >= len(signatures)


def nearest_among(crops: Tensor, faces: Tensor) -> Tensor:
    """Choose for each crop one of a few faces, of the nearest pose and expression."""
    chosen, mirrored = _nearest(crops, _signature(faces))
    return torch.where(mirrored, faces[chosen].flip(-1), faces[chosen])


class Donors:
    """Choose for each crop the face of one split that has the nearest pose and expression."""

    def __init__(self, faces: FaceDataModule, split: str) -> None:
        self.faces, self.rows = faces, torch.from_numpy(faces.splits[split])

    @cached_property
    def _signatures(self) -> Tensor:
        return torch.cat([_signature(self.faces.images(rows)) for rows in self.rows.split(256)])

    def __call__(self, crops: Tensor) -> Tensor:
        drawn = torch.randint(len(self.rows), (_CANDIDATES,))
        chosen, mirrored = _nearest(crops, self._signatures[drawn])
        faces = self.faces.images(self.rows[drawn[chosen.cpu()]])
        return torch.where(mirrored, faces.flip(-1), faces)


def fit(faces: Tensor, crops: Tensor, mode: str = "bicubic") -> Tensor:
    """Move the faces' features onto the crops', as a mesh on landmarks would, by Lucas and Kanade's flow."""
    moving, fixed = blur(_relief(faces), 0.8), blur(_relief(crops), 0.8)
    flow = moving.new_zeros(len(faces), 2, _SIDE, _SIDE)
    for _ in range(_FITTING_STEPS):
        moved = displace(moving, flow)
        slopes = torch.cat(torch.gradient((moved + fixed) / 2, dim=(3, 2)), 1)
        pixels = blur(slopes * (fixed - moved), 2.5) / (blur(slopes.square(), 2.5) + 5e-4)
        flow = blur(flow + pixels.clamp(-1, 1) * 2 / _SIDE, 2.2)
    return displace(faces, flow, mode).clamp(0, 1)
