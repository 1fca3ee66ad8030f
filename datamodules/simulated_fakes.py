"""Real faces and their simulated fakes, to train a detector on no real DeepFake."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from datamodules.base import require_positive
from datamodules.batches import Batch
from datamodules.faces import FaceDataModule
from datamodules.fakes.blending import retouch
from datamodules.fakes.degradations import degrade, next_frame, photograph, sometimes
from datamodules.fakes.donors import Donors, nearest_among
from datamodules.fakes.forger import Forger, coarsen
from datamodules.muct import MuctFaces
from faceveil.attacks.protector import Protector
from faceveil.errors import FaceveilError
from faceveil.faces.alignment import CROP_COVERAGE, CROP_SIZE
from faceveil.model_file import load_model
from faceveil.networks.autoencoder import Ensemble
from faceveil.transforms import random_poses, view

_DONORS_A_FACE = 4
# From below `protect --strength low` to above `high`, as multiples of the protector's own epsilon.
_PROTECTION_STRENGTHS = (0.6, 2.0)


class SimulatedFakesDataModule(FaceDataModule):
    """Serve `image`, `label` (1 for a fake) and `kind` for each face of a batch and then its fake.

    A batch is therefore twice `batch_size` long. Held-out faces get the same fakes every time.

    Args:
        root: The real faces: CelebA, a folder with a subfolder for each identity, or a cache file.
        shares: The weight of each kind of fake: swapped, pasted, self_blended, smoothed, blurred, one_shot, rendered.
        swappers: The autoencoders that make the swapped kind.
        protector: A protection model, bundled or a file, to apply to some faces of both classes.
        muct: MUCT's folder or cache file. Its webcam pictures are nearer to video than CelebA's are.
        muct_share: The share of each batch that it supplies.
        crop_size: The side of the crops served, and of MUCT's, whose faces have more detail than 160 px hold.
        occluded_share: The share of the faces that are partly hidden, like bystanders.
        video_share: The share of the faces that are stored as frames of a video.
        retouched_share: The share of the faces whose skin is smoothed before any swap, as make-up does.
        softened_share: The share of the pictures that lose resolution, so that their new face may be the sharper.
        coded_share: The share of `root`'s faces that have been through a video codec before any swap.
        coded: Where those come from, if not from `root`: a cache file of the default quality, for example.
        fitted_donors: Paste the nearest of hundreds of faces, with its own light and grain, and bend it to fit.
            Otherwise it is the nearest of a few, as it is, which gives cruder fakes.
        held_out_draws: How often each held-out face is degraded and forged anew, up to `validation_limit` in all. A
            threshold for rare false alarms needs many.
    """

    def __init__(
        self,
        root: str,
        shares: dict[str, float],
        swappers: Ensemble | None = None,
        protector: str | None = None,
        muct: str | None = None,
        muct_share: float = 0.15,
        crop_size: int = CROP_SIZE,
        occluded_share: float = 0.0,
        video_share: float = 0.0,
        retouched_share: float = 0.0,
        softened_share: float = 0.0,
        coded_share: float = 0.0,
        coded: str | None = None,
        fitted_donors: bool = False,
        held_out_draws: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(root, **kwargs)
        require_positive(held_out_draws=held_out_draws)
        _require_shares(
            muct_share=muct_share,
            occluded_share=occluded_share,
            video_share=video_share,
            retouched_share=retouched_share,
            softened_share=softened_share,
            coded_share=coded_share,
        )
        self.forger = Forger(shares, swappers.members if swappers else [], fitted_donors)
        self.protector = load_model(protector, Protector) if protector else None
        self.muct = MuctFaces(muct, replace(self.crop_format, size=crop_size)) if muct else None
        self.muct_share, self.crop_size, self.occluded_share = muct_share, crop_size, occluded_share
        self.video_share, self.retouched_share, self.softened_share = video_share, retouched_share, softened_share
        # A cache holds lossy WebP, which is VP8's key frame: at the default quality, that of a video site.
        same_people: dict[str, Any] = {"limit": self.limit, "identity_range": self.identity_range, "seed": self.seed}
        self.coded = FaceDataModule(coded or root, **same_people) if coded_share else None
        self.coded_share, self.held_out_draws = coded_share, held_out_draws
        self._donors: dict[tuple[FaceDataModule, str], Donors] = {}

    @property
    def _others(self) -> dict[str, FaceDataModule]:
        return {name: faces for name, faces in (("muct", self.muct), ("coded", self.coded)) if faces}

    @property
    def trained_on(self) -> frozenset[str]:
        return super().trained_on.union(*(faces.trained_on for faces in self._others.values()))

    @property
    def summary(self) -> dict[str, object]:
        return super().summary | {name: len(faces.splits["train"]) for name, faces in self._others.items()}

    def setup(self, stage: str) -> None:
        for network in [*self.forger.swappers, *filter(None, [self.protector])]:
            network.to(self.device)
        for faces in self._others.values():
            faces.trainer = self.trainer

    @cached_property
    def _split_of(self) -> dict[int, str]:
        return {row: name for name, rows in self.splits.items() for row in rows.tolist()}

    def _protect(self, crops: Tensor) -> Tensor:
        assert self.protector is not None
        return self.protector(crops, self.protector.epsilon * float(torch.empty(()).uniform_(*_PROTECTION_STRENGTHS)))

    def _forge(self, crops: Tensor, faces: FaceDataModule, split: str) -> Batch:
        """Forge faces at their own resolution, so that what a swap loses is detail that they really have."""
        # Drawn first, so that a run of format version 1 resumes on the same random numbers.
        few = None if self.forger.fitted else _sample(faces, split, _DONORS_A_FACE * len(crops))
        crops = sometimes(crops, 0.5, lambda some: some.flip(-1))
        originals = sometimes(photograph(crops), self.retouched_share, retouch)
        real = sometimes(originals, self.softened_share, lambda some: coarsen(some, 0.4, 0.8).clamp(0, 1))
        if few is None:
            donors = photograph(self._donors.setdefault((faces, split), Donors(faces, split))(crops))
        else:
            donors = nearest_among(originals, few)
        fake, kinds = self.forger(real, donors, originals)
        pairs = torch.stack([real, fake], 1).flatten(0, 1)
        protect = self._protect if self.protector else None
        shares = {"occluded_share": self.occluded_share, "video_share": self.video_share}
        return {
            "image": degrade(pairs, self.crop_size, protect, **shares),
            "label": (torch.arange(2 * len(crops), device=crops.device) % 2).float(),
            "kind": kinds.repeat_interleave(2),
        }

    def _pairs(self, rows: Tensor, split: str) -> Batch:
        extra = round(self.muct_share * len(rows)) if self.muct else 0
        own = self.images(rows[extra:])
        if coded := self.coded:
            own = sometimes(own, self.coded_share, lambda some: _sample(coded, split, len(some)))
        sources: list[tuple[Tensor, FaceDataModule]] = [(own, self)]
        if self.muct:
            sources.append((_sample(self.muct, split, extra), self.muct))
        parts = [self._forge(crops, faces, split) for crops, faces in sources if len(crops)]
        return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}

    def gather(self, rows: Tensor) -> Batch:
        first, rows = int(rows[0]), rows % len(self.faces.crops)
        split, gpus = self._split_of[int(rows[0])], [self.device] if self.device.type == "cuda" else []
        with torch.no_grad(), torch.random.fork_rng(gpus, enabled=split != "train"):
            if split != "train":
                torch.manual_seed(self.seed + first)
            return self._pairs(rows, split)

    def held_out(self, split: str) -> np.ndarray:
        # A batch's first number seeds its draw, so each further pass numbers the faces on.
        rows = super().held_out(split)
        return np.concatenate([rows + draw * len(self.faces.crops) for draw in range(self.held_out_draws)])

    def clips(self, frames: int) -> Iterator[Batch]:
        """Yield validation faces as short shots: a batch holds one frame of each, and `clip` numbers the shots."""
        for rows in torch.from_numpy(super().held_out("val")[: self.validation_limit]).split(self.batch_size):
            batch = self.gather(rows)
            crops, side = batch["image"], self.crop_size
            for _ in range(frames):
                poses = random_poses(len(crops), degrees=3, zoom=0.04, shift=0.015, device=crops.device)
                image = next_frame(view(crops, side, CROP_COVERAGE, poses))
                clip = 2 * rows.repeat_interleave(2) + batch["label"].cpu().long()
                yield {"image": image, "label": batch["label"], "clip": clip}


def _require_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise FaceveilError(f"{name} must lie between 0 and 1.")


def _sample(faces: FaceDataModule, split: str, count: int) -> Tensor:
    rows = torch.from_numpy(faces.splits[split])
    return faces.images(rows[torch.randint(len(rows), (count,))])
