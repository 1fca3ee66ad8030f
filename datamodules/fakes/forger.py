"""Make fakes from aligned real faces, batched on the training device."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.fakes.blending import (
    eyes_and_mouth,
    face_masks,
    match_colour,
    miscolour,
    square_masks,
    template_coordinates,
)
from datamodules.fakes.degradations import chance, choose, faint_detail, sharpen, sometimes
from datamodules.fakes.donors import fit
from faceveil.errors import FaceveilError
from faceveil.faces.alignment import CROP_COVERAGE
from faceveil.networks.substitute import Substitute
from faceveil.transforms import blur, elastic_warp, luminance, random_poses, resize, uniform, view

KINDS = ("swapped", "pasted", "self_blended", "smoothed", "blurred", "one_shot", "rendered")
_SWAPPERS_A_BATCH = 4


def coarsen(faces: Tensor, least: float, most: float = 1.0) -> Tensor:
    """Pass faces through the low resolutions at which swappers work, between these shares of their own."""
    coarse = []
    for part in faces.chunk(3):
        small = resize(part, round(faces.shape[-1] * (least + (most - least) * choose(8) / 7)))
        coarse.append(F.interpolate(small, faces.shape[-2:], mode=("bilinear", "bicubic")[choose(2)]))
    return torch.cat(coarse)


def _regress(faces: Tensor) -> Tensor:
    """Keep strong edges and lose faint detail at two scales, as a large autoencoder with a pixel loss does."""
    count = len(faces)
    fine, coarse = blur(faces, 1.1), blur(faces, 2.8)
    faint = uniform(count, -2.0, 0, faces).exp() * 0.1 * (luminance(coarse) + 0.1)

    def strong(detail: Tensor, level: Tensor) -> Tensor:
        energy = blur(luminance(detail).square(), 1.2)
        return detail * energy / (energy + level.square() + 1e-9)

    return coarse + strong(fine - coarse, faint * uniform(count, 0.1, 0.7, faces)) + strong(faces - fine, faint)


def _pasted(crops: Tensor, donors: Tensor, fitted: bool) -> Tensor:
    """Take another photo's face."""
    faces = sometimes(fit(donors, crops) if fitted else donors, 0.4, _regress)
    faces = faces.lerp(crops, eyes_and_mouth(crops) * chance(len(crops), 0.4, crops))  # Morphing tools keep these.
    return coarsen(faces, 0.5)


def _self_blended(crops: Tensor) -> Tensor:
    """Take the same face, slightly moved and resampled (Shiohara and Yamasaki, 2022)."""
    poses = random_poses(len(crops), degrees=2, zoom=0.05, shift=0.015, device=crops.device)
    return coarsen(elastic_warp(view(crops, crops.shape[-1], CROP_COVERAGE, poses), 0.006, 8), 0.3)


def _smoothed(crops: Tensor) -> Tensor:
    """Take the same face as a good swapper would redraw it: a little reshaped, with vague eyes and teeth."""
    count = len(crops)
    faces = _regress(sometimes(crops, 0.6, lambda some: elastic_warp(some, 0.005, 10)))
    vague = blur(faces, uniform(count, 0.8, 2.2, crops))
    return coarsen(faces.lerp(vague, eyes_and_mouth(crops) * chance(count, 0.6, crops)), 0.4)


def _blurred(crops: Tensor) -> Tensor:
    """Take the same face, blurred (Li and Lyu, 2019)."""
    return blur(coarsen(crops, 0.3, 0.5), uniform(len(crops), 0.6, 1.6, crops))


def _shaded_like(faces: Tensor, others: Tensor, reach: Tensor, strength: Tensor) -> Tensor:
    """Give faces the others' light and complexion, down to `reach` pixels."""
    return faces * ((blur(others, reach) + 0.05) / (blur(faces, reach) + 0.05)).clamp(0.4, 2.5) ** strength


def _one_shot(crops: Tensor, donors: Tensor) -> Tensor:
    """Redraw as InSwapper and SimSwap do: somewhat another person, with clean features, small and then enlarged."""
    count, side = len(crops), crops.shape[-1]
    reach, strength = side * uniform(count, 0.012, 0.03, crops), uniform(count, 0.05, 0.4, crops)
    other = _shaded_like(elastic_warp(crops, 0.005, 12), fit(donors, crops), reach, strength)
    faces = crops.lerp(other, face_masks(crops))  # The network redraws the hair and the background too, unchanged.
    # Its face template has 112 px, however fine the photo is. Coarse photos stand in for finer ones.
    small = resize(faces, min(140, round(side * (0.55 + 0.05 * choose(8))))).clamp(0, 1)
    small = small.lerp(_regress(small), uniform(count, 0.5, 1, crops))
    pores = blur(torch.randn_like(small[:, :1]), 0.7) * uniform(count, 0, 1, crops).square() * 0.02
    small = sharpen(small + pores, uniform(count, 0, 1, crops))
    return F.interpolate(small, (side, side), mode=("bilinear", "bicubic")[choose(2)])


def _rendered(crops: Tensor, donors: Tensor) -> Tensor:
    """Draw a sharp texture on a fitted mesh, as graphics tools do: it brings its own light, and leaves the mouth."""
    count, side = len(crops), crops.shape[-1]
    others = fit(donors, crops, ("nearest", "bicubic", "bicubic")[choose(3)])
    reach, strength = side * uniform(count, 0.015, 0.06, crops), uniform(count, 0.6, 1, crops)
    faces = _shaded_like(crops, others, reach, strength).lerp(others, chance(count, 0.7, crops))
    x, y = template_coordinates(crops)
    mouth = (2.5 - 2 * (((x - 0.5) / 0.11) ** 2 + ((y - 0.83) / 0.028) ** 2)).clamp(0, 1)
    return faces.lerp(crops, mouth * chance(count, 0.7, crops))


class Forger:
    """Turn real faces into fakes of several kinds.

    Args:
        shares: The weight of each of `KINDS` in a batch.
        swappers: The autoencoders that make the "swapped" kind.
        fitted: Bend the "pasted" kind's face onto the crop's features.
    """

    def __init__(self, shares: Mapping[str, float], swappers: Sequence[Substitute], fitted: bool = False) -> None:
        weights = [shares.get(kind, 0) for kind in KINDS]
        if shares.keys() - set(KINDS) or min(weights) < 0 or sum(weights) <= 0:
            raise FaceveilError(f"shares must give a positive weight to some of {', '.join(KINDS)}.")
        if shares.get("swapped") and not swappers:
            raise FaceveilError("Swapped fakes need swappers; name some, or set shares.swapped=0.")
        self.ends = [total / sum(weights) for total in accumulate(weights)]
        self.swappers, self.fitted = swappers, fitted

    def _swapped(self, crops: Tensor) -> Tensor:
        """Take an autoencoder's face. Some get the sharp features or the texture that only large swappers draw."""
        x, y = template_coordinates(crops)
        from_centre = torch.maximum((x - 0.5).abs(), (y - 0.5).abs())
        faces = []
        for part in crops.chunk(_SWAPPERS_A_BATCH):
            swapper = self.swappers[choose(len(self.swappers))]
            face = view(swapper(swapper.look(part)), crops.shape[-1], CROP_COVERAGE, crop_coverage=swapper.coverage)
            faces.append(part.lerp(face, ((swapper.coverage / 2 - from_centre) / 0.04).clamp(0, 1)))
        swapped, count = torch.cat(faces), len(crops)
        features, reach = _regress(crops), uniform(count, 1.5, 4, crops)
        featured = chance(count, 0.65, crops)
        # The swapper's shading under the photo's edges: a plain mix of the two would show both faintly.
        sharp = features + blur(swapped - features, reach)
        swapped = swapped.lerp(sharp, featured * uniform(count, 0.4, 1, crops))
        texture = faint_detail(crops, uniform(count, 1.2, 2.5, crops), uniform(count, 0.025, 0.06, crops))
        return swapped + texture * (1 - featured) * uniform(count, 0.3, 1, crops) * chance(count, 0.35, crops)

    @torch.no_grad()
    def __call__(self, crops: Tensor, donors: Tensor, originals: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return a fake of each crop, and the position of its kind in `KINDS`.

        Args:
            crops: The pictures that get a new face.
            donors: For each crop, another face in about its pose.
            originals: The crops before any was softened. A face that is drawn from these is sharper than its picture.
        """
        count = len(crops)
        offset = float(torch.rand(()))  # Plain rounding would leave a rare kind out of every small batch.
        originals = crops if originals is None else originals
        ends = [int(end * count + offset) for end in self.ends[:-1]]
        parts, given = originals.tensor_split(ends), dict(zip(KINDS, donors.tensor_split(ends), strict=True))
        makers: list[Callable[[Tensor], Tensor]] = [
            self._swapped,
            partial(_pasted, donors=given["pasted"], fitted=self.fitted),
            _self_blended,
            _smoothed,
            _blurred,
            partial(_one_shot, donors=given["one_shot"]),
            partial(_rendered, donors=given["rendered"]),
        ]
        faces = torch.cat([make(part) for make, part in zip(makers, parts, strict=True) if len(part)])
        kinds = torch.cat([torch.full((len(part),), kind, device=crops.device) for kind, part in enumerate(parts)])
        kind = kinds.view(-1, 1, 1, 1)
        sharpened = chance(count, 0.4, crops) * (kind < KINDS.index("blurred"))  # The later kinds set their own.
        masks = face_masks(crops)
        if len(parts[KINDS.index("one_shot")]):
            masks = masks.lerp(square_masks(crops), chance(count, 0.65, crops) * (kind == KINDS.index("one_shot")))
        faces = sharpen(faces, sharpened * uniform(count, 0.3, 2, crops))
        faces = match_colour(faces, crops, masks, thorough=kind != KINDS.index("rendered"))
        # A self-blend differs so little from its photo that it needs a larger error of colour.
        error = uniform(count, 0, 1, crops).square() + 0.5 * (kind == KINDS.index("self_blended"))
        error = error * (1 - 0.7 * (kind == KINDS.index("one_shot")))  # These tools get the colour right.
        opacity = 1 - uniform(count, 0, 0.5, crops) * chance(count, 0.25, crops)
        return crops.lerp(miscolour(faces, error).clamp(0, 1), masks * opacity), kinds
