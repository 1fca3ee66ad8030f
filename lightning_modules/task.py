"""The training loop that every model shares."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.callbacks import Timer
from torch import Tensor, nn
from torchmetrics import MeanMetric

from faceveil.errors import FaceveilError
from faceveil.model_file import describe
from faceveil.networks.base import Network
from lightning_modules.cuda_graph import GraphedStep, Tensors
from lightning_modules.optimization import schedule
from lightning_modules.speed import Speed, keep_freed_memory


class Task(LightningModule):
    """A model's training logic, with manual optimisation.

    A subclass implements `losses`, `configure_optimizers` (from `Optimization.build`), `validation_step` and
    `exported`. The image batches that `validation_step` returns by name become the rows of the sample pictures.

    Attributes:
        seed: The run's seed.
        speed: The run's switches.
    """

    seed = 0

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.speed = Speed()
        self._graphed: GraphedStep | None = None
        self._sums: Tensors = {}
        self._counts: Counter[str] = Counter()
        self._means: dict[str, MeanMetric] = {}

    def losses(self, batch: Tensors) -> Tensors:
        """Return a batch's `loss`, and any other scalars to log under `train/`."""
        raise NotImplementedError

    def optimize(self, batch: Tensors) -> Tensors:
        """Learn from a batch through `descend`. A task with several optimisers overrides this."""
        figures = self.losses(batch)
        self.descend(figures["loss"])
        return figures

    def exported(self) -> Network:
        """Return what a user of the trained model needs."""
        raise NotImplementedError

    def phase(self) -> Hashable:
        """Name the kind of step that `optimize` takes at `self.global_step`. Each kind gets its own CUDA graph."""
        return None

    def descend(self, loss: Tensor, index: int = 0, opponent: int | None = None) -> None:
        """Step one of the optimisers down a loss, and its opponent up the same loss, from one backward pass."""
        optimizers = [self.trainer.optimizers[side] for side in (index, opponent) if side is not None]
        for optimizer in optimizers:
            optimizer.zero_grad()
        with torch.autocast(self.device.type, enabled=False):
            self.manual_backward(loss)  # A plain backward() would let the processes drift apart without a word.
            for climber in optimizers[1:]:
                torch._foreach_neg_([weight.grad for group in climber.param_groups for weight in group["params"]])
            for optimizer in optimizers:
                optimizer.step()

    def record(self, name: str, values: Tensor) -> None:
        """Add one value a sample to the mean that is logged as `val/name` or `test/name`. NaNs are left out."""
        if name not in self._means:
            self._means[name] = MeanMetric(nan_strategy="ignore").to(self.device)
        self._means[name].update(values.detach().float())

    def setup(self, stage: str) -> None:
        if self.trainer.precision == "16-mixed":
            raise FaceveilError("trainer.precision=16-mixed needs loss scaling; use bf16-mixed or 32-true.")
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
                module.to(memory_format=torch.channels_last if self.speed.channels_last else torch.contiguous_format)

    def on_train_start(self) -> None:
        self._total_steps = self.trainer.estimated_stepping_batches
        if self.speed.keep_memory and self.device.type == "cpu":
            keep_freed_memory()
        if self.speed.compile_networks:
            self.losses = torch.compile(self.losses, dynamic=False)  # type: ignore[method-assign]
        alone_on_gpu = self.device.type == "cuda" and self.trainer.world_size == 1
        self._graphed = GraphedStep(self._detached_step) if self.speed.cuda_graph and alone_on_gpu else None

    def on_train_epoch_start(self) -> None:
        # Checkpoints hold no random state. This makes a resume exact, and each process's augmentations its own.
        entropy = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def _detached_step(self, batch: Tensors) -> Tensors:
        return {name: value.detach().float() for name, value in self.optimize(batch).items()}

    def _expected_steps(self) -> float:
        """Return the run's length, so that one which `max_time` will cut short still cools down."""
        steps = self._total_steps
        # Processes read different clocks, and different learning rates would part their weights.
        for timer in self.trainer.callbacks if self.trainer.world_size == 1 else ():  # type: ignore[attr-defined]
            if isinstance(timer, Timer) and (left := timer.time_remaining()) is not None:
                steps = min(steps, (self.global_step + 1) * (1 + max(left, 0) / max(timer.time_elapsed(), 1e-3)))
        return steps

    def training_step(self, batch: Tensors, batch_idx: int) -> None:
        for optimizer in self.trainer.optimizers:
            schedule(optimizer, self.global_step, self._expected_steps())
        figures = self._graphed(batch, self.phase()) if self._graphed else self._detached_step(batch)
        for name, value in figures.items():
            self._sums[name] = self._sums.get(name, 0) + value
        self._counts.update(figures.keys())
        # Lightning counts the steps of its own optimiser wrappers, which `descend` avoids, so that steps are batches.
        progress = self.trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress
        progress.increment_ready()
        progress.increment_completed()
        if self.global_step % self.trainer.log_every_n_steps == 0 or self.trainer.is_last_batch:  # type: ignore[attr-defined]
            self._log_training()

    def _log_training(self) -> None:
        means = torch.stack([total / self._counts[name] for name, total in self._sums.items()])
        means = self.trainer.strategy.reduce(means)
        self._require_finite(means, "The loss is")
        figures = {f"train/{name}": mean for name, mean in zip(self._sums, means.tolist(), strict=True)}
        self.log(*next(iter(figures.items())), prog_bar=True, logger=False)
        figures |= {"train/lr": float(self.trainer.optimizers[0].param_groups[0]["lr"])}
        self._write(figures)
        self._sums.clear()
        self._counts.clear()

    def _write(self, figures: dict[str, float]) -> None:
        for logger in self.loggers:
            logger.log_metrics(figures | {"epoch": self.current_epoch}, self.global_step)

    def _require_finite(self, values: Tensor, subject: str) -> None:
        if not values.isfinite().all():
            raise FaceveilError(
                f"{subject} not finite at step {self.global_step}, so training stopped. The last good checkpoint "
                "is kept; try a lower learning rate under a new --name."
            )

    def _average_buffers(self) -> None:
        # Under manual optimisation DDP leaves each process its own batch-norm statistics and other buffers.
        if self.trainer.world_size > 1 and self.trainer.state.fn == "fit":
            for buffer in filter(torch.is_floating_point, self.buffers()):
                buffer.data.copy_(self.trainer.strategy.reduce(buffer.clone()))

    def on_validation_start(self) -> None:
        self._average_buffers()

    def on_train_epoch_end(self) -> None:
        self._average_buffers()
        # Runs before the checkpoint is written. The last step may have broken the weights after a finite loss.
        self._require_finite(torch.stack([weight.detach().sum() for weight in self.parameters()]), "The weights are")

    def test_step(self, batch: Tensors, batch_idx: int) -> Any:
        return self.validation_step(batch, batch_idx)

    def _log_means(self, stage: str) -> None:
        figures = {f"{stage}/{name}": float(mean.compute()) for name, mean in sorted(self._means.items())}
        self._means.clear()
        self.log_dict(figures, logger=False)
        if not self.trainer.sanity_checking:
            self._write(figures)

    def on_validation_epoch_end(self) -> None:
        self._log_means("val")

    def on_test_epoch_end(self) -> None:
        self._log_means("test")

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # With this, any checkpoint exports without its config, its data or the runs that it built on.
        network = self.exported()
        marks = network.trained_on | getattr(self.trainer.datamodule, "trained_on", frozenset())  # type: ignore[attr-defined]
        checkpoint["exported"] = {
            "network": describe(network),
            "weights": network.state_dict(),
            "marks": " ".join(marks),
        }
