"""One training step for the ELA paper's network and every other detector."""

import re
from copy import deepcopy
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torchmetrics import CatMetric
from torchmetrics.functional.classification import binary_auroc

from faceveil.detection import THRESHOLD
from faceveil.errors import FaceveilError
from faceveil.networks.base import Network
from faceveil.networks.detectors import Detector
from faceveil.networks.detectors.base import mean_vote
from faceveil.networks.detectors.pretrained import load_pretrained
from faceveil.transforms import random_poses
from lightning_modules.parts.calibration import fit_calibration
from lightning_modules.parts.checkpoint import Checkpoint
from lightning_modules.parts.optimization import Optimization
from lightning_modules.task import Task, Tensors


def _freeze(network: Detector, pattern: str) -> None:
    try:
        layers = [layer for name, layer in network.named_modules() if name and re.fullmatch(pattern, name)]
    except re.error as error:
        raise FaceveilError(f"frozen={pattern} is not a regular expression ({error}).") from error
    if not layers:
        raise FaceveilError(f"frozen={pattern} names no layer; use backbone, or null to train them all.")
    for layer in layers:
        layer.eval().requires_grad_(False)


class DetectorTask(Task):
    """Teach a network to tell fakes from real faces by cross-entropy. Its best epoch is tested and exported.

    Args:
        network: The detector.
        optimization: How it learns.
        pretrained: The timm model that its backbone starts from: a name, or a safetensors file.
        frozen: A regular expression for the names of the layers that stay as they are, such as "backbone". A frozen
            backbone's features are cached if the data is not made afresh.
        fixed_statistics: Keep a pretrained network's running statistics. In a small batch, a batch norm lets the
            network compare a face with its own fake, which it cannot do later.
        select_by: The validation figure that decides the best epoch.
        false_alarms: Calibrate the scores, so that at most this share of real validation faces is flagged.
            Without it they are the plain softmax.

    Attributes:
        held_out: The scores and labels of the latest validation or test.
        improved: Whether the latest validation was the best so far.
    """

    batch_keys = ("image", "label")
    best_error: Tensor

    def __init__(
        self,
        network: Detector,
        optimization: Optimization,
        pretrained: str | None = None,
        frozen: str | None = None,
        fixed_statistics: bool = False,
        select_by: Literal["loss", "auc"] = "auc",
        false_alarms: float | None = None,
    ) -> None:
        super().__init__()
        if frozen and not pretrained:
            raise FaceveilError("Frozen layers need pretrained weights.")
        if false_alarms is not None and not 0 <= false_alarms <= 1:
            raise FaceveilError("false_alarms is a share, from 0 to 1.")
        if frozen:
            _freeze(network, frozen)
        if fixed_statistics and pretrained:
            for layer in network.modules():
                if isinstance(layer, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
                    layer.eval()
        self.network, self.best = network, deepcopy(network).freeze()
        self.optimization, self.pretrained, self.frozen = optimization, pretrained, frozen
        self.select_by, self.false_alarms = select_by, false_alarms
        self.register_buffer("best_error", torch.tensor(torch.inf))
        self.logits, self.labels = CatMetric(nan_strategy="disable"), CatMetric()
        self.held_out, self.improved = (torch.empty(0), torch.empty(0)), False
        self._cached: dict[int, Tensor] = {}

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit" and self.pretrained:
            load_pretrained(self.network, self.pretrained)
            self.pretrained = None

    def start_from(self, trained: Network) -> None:
        super().start_from(trained)
        self.network.calibration.copy_(torch.tensor([1.0, 0.0]))  # They belong to the other run's weights.
        self.network.video_calibration = None
        self.pretrained = None

    def on_load_checkpoint(self, checkpoint: Checkpoint) -> None:
        super().on_load_checkpoint(checkpoint)
        self.pretrained = None  # A further `fit` goes on from the checkpoint's weights.

    def _inputs(self, batch: Tensors) -> Tensor:
        framing = self.network.framing
        key = framing if framing in ("region", "ela") else "image"
        if key not in batch:
            raise FaceveilError(f"This data has no input for framing={framing}; region and ela go with MUCT or a list.")
        if key != "image":
            return batch[key]
        crops = batch[key]
        poses = random_poses(len(crops), degrees=5, zoom=0.08, shift=0.03, device=crops.device)
        return self.network.look(crops, poses if self.training else None)

    def _votes(self, network: Detector, batch: Tensors) -> Tensor:
        inputs = self._inputs(batch)
        indices = batch["fixed_index"].tolist() if self.frozen and "fixed_index" in batch else []
        if indices and all(index in self._cached for index in indices):
            return network.vote(torch.stack([self._cached[index] for index in indices]))
        features = network.features(inputs)
        # Training shows whether anything before the features learns, as B4Att's gate does.
        if indices and (self._cached or (self.training and not features.requires_grad)):
            self._cached |= dict(zip(indices, features, strict=True))
        return network.vote(features)

    def losses(self, batch: Tensors) -> Tensors:
        votes, labels = self._votes(self.network, batch).float(), batch["label"].float()
        loss = binary_cross_entropy_with_logits(votes, labels[:, None].expand_as(votes))
        accuracy = ((mean_vote(votes) > 0) == (labels > 0.5)).float().mean()
        return {"loss": loss, "accuracy": accuracy}

    def predict_step(self, batch: Tensors, batch_idx: int = 0) -> Tensor:
        return self.exported()(self._inputs(batch))

    def validation_step(self, batch: Tensors, batch_idx: int) -> Tensors:
        # In full precision, as `detect` runs it, since the calibration must hold there.
        with torch.autocast(self.device.type, enabled=False):
            self.logits.update(mean_vote(self._votes(self.network if self._is_fitting else self.best, batch)))
        self.labels.update(batch["label"])
        inputs = self._inputs(batch)
        rows = {"real": inputs[batch["label"] < 0.5], "fake": inputs[batch["label"] > 0.5]}
        count = min(len(row) for row in rows.values())
        return {name: row[:count] for name, row in rows.items() if count}

    @property
    def _is_fitting(self) -> bool:
        return self.trainer.state.fn == "fit"

    def _measure(self) -> None:
        logits, labels = self.logits.compute().reshape(-1), self.labels.compute().reshape(-1)
        self.logits.reset()
        self.labels.reset()
        if not logits.isfinite().all():
            raise FaceveilError(f"The logits are not finite at step {self.global_step}; try a lower learning rate.")
        fake = labels > 0.5
        if fake.all() or not fake.any():
            raise FaceveilError("The held-out faces are too few to include both a real one and a fake.")
        if self._is_fitting and self.false_alarms is not None:
            self.network.calibration.copy_(fit_calibration(logits, labels, self.false_alarms))
        scores = (self.network if self._is_fitting else self.best).score(logits)
        flagged = scores >= THRESHOLD
        figures = {
            "loss": binary_cross_entropy_with_logits(logits, labels),
            "auc": binary_auroc(logits.double().sigmoid(), fake.long()),  # In single precision, sure logits would tie.
            "accuracy": flagged == fake,
            "false_alarms": flagged[~fake],
            "fakes_found": flagged[fake],
        }
        for name, values in figures.items():
            self.record(name, values)
        error = figures["loss"] if self.select_by == "loss" else 1 - figures["auc"]
        self.held_out, self.improved = (scores.cpu(), fake.cpu()), bool(error <= self.best_error)
        if self._is_fitting and self.improved and not self.trainer.sanity_checking:
            self.best_error.copy_(error)
            self.best.load_state_dict(self.network.state_dict())

    def on_validation_epoch_end(self) -> None:
        self._measure()
        super().on_validation_epoch_end()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimization.build(self.network.parameters())

    def exported(self) -> Detector:
        return self.best if self.best_error.isfinite() else self.network
