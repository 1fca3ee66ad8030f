"""Time a training once its first, slow steps are over."""

import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers.logger import DummyLogger

from experiments.bench.case import Timing
from experiments.bench.plain_training import PLAIN_SETTINGS, plain_loader, plain_task
from experiments.config import Config, override
from experiments.runs import Run
from experiments.training import Training


class Stopwatch(Callback):
    """Note when two of the steps end."""

    def __init__(self, *steps: int) -> None:
        self.steps = steps
        self.times: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if trainer.global_step in self.steps:
            if module.device.type == "cuda":
                torch.cuda.synchronize()
            self.times.append(time.perf_counter())


class LatestLoss(DummyLogger):
    """Keep the mean loss of the latest stretch of steps."""

    loss = float("nan")

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.loss = metrics.get("train/loss", self.loss)


def time_training(config: Config, folder: Path, plain: bool) -> Timing:
    """Time the last three quarters of a config's one epoch, and give the mean loss of the last quarter."""
    data = config["data"]["init_args"]
    steps = data["batches_per_epoch"]
    warmup = max(2, steps // 4)
    changes = {"trainer.limit_val_batches": 0, "trainer.callbacks": [], "trainer.log_every_n_steps": steps - warmup}
    training = Training(override(config, changes | (PLAIN_SETTINGS if plain else {})), Run(folder))
    trainer, stopwatch, logger = training.trainer, Stopwatch(warmup, steps), LatestLoss()
    trainer.callbacks, trainer.loggers = [stopwatch], [logger]  # type: ignore[attr-defined]
    if plain:
        task = plain_task(training.model)
        loader = plain_loader(task, training.datamodule, folder, trainer.strategy.root_device)
        warnings.filterwarnings("ignore", ".*no `val_dataloader`.*")
        trainer.fit(task, loader)
    else:
        trainer.fit(training.model, training.datamodule)
    started, ended = stopwatch.times
    return Timing((steps - warmup) * data["batch_size"], ended - started, logger.loss)
