"""Turn a config into Lightning's objects, and train, resume or measure them in a run folder."""

import logging
import os
import signal
import sys
import warnings
from argparse import ArgumentError
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Literal

import torch
import yaml
from filelock import FileLock
from jsonargparse import Namespace
from lightning import Callback, LightningDataModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, ProgressBar, TQDMProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.plugins import CheckpointIO, ClusterEnvironment, TorchCheckpointIO
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities import disable_possible_user_warnings
from lightning.pytorch.utilities.exceptions import SIGTERMException

from callbacks.media import log_table
from callbacks.run_guards import SeedEachEpoch, StopOnDivergence
from callbacks.speed import Speed
from datamodules.base import RowsDataModule
from datamodules.faces import FaceDataModule
from experiments.config import Config, flatten, read_yaml, without_paths
from experiments.earlier import set_aside
from experiments.marks import digest, input_marks
from experiments.runs import Run, load_run
from experiments.training.continuation import Changes, changes_since
from experiments.training.launch import cluster_environment, require_world
from experiments.training.parsing import RECORDED, ConfigParser, config_errors, with_defaults
from experiments.training.tracking import Label, MetricsFile, wandb_run
from faceveil.errors import FaceveilError
from faceveil.files import atomic_path
from faceveil.model_file import Precision
from faceveil.networks.base import Network
from faceveil.networks.provenance import file_mark
from lightning_modules.parts.checkpoint import read_checkpoint
from lightning_modules.parts.hardware import best_precision
from lightning_modules.task import Task


def _listed(summary: Config) -> str:
    return ", ".join(f"{key} {value}" for key, value in summary.items())


def _each(setting: Any) -> list[Any]:
    """Read a Trainer's setting that takes nothing, one object or a list."""
    return setting if isinstance(setting, list) else list(filter(None, [setting]))


class WholeCheckpoints(TorchCheckpointIO):
    """Save beside the old checkpoint, then rename. Lightning saves in the temporary folder, and copies across disks."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        with atomic_path(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)
            file.flush()
            os.fsync(file.fileno())


class Training(LightningCLI):
    """One run's module, data and trainer."""

    model: Task

    def __init__(self, config: Config, run: Run) -> None:
        self.files = run
        for package in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(package).setLevel(logging.WARNING)
        disable_possible_user_warnings()  # Advice on workers and on frozen layers, which does not apply.
        # Neither is the user's to mend: Lightning's own use of torch, and our modules' naming of a loader's tuples.
        warnings.filterwarnings("ignore", r"`isinstance\(treespec, LeafSpec\)`|.* `on_before_batch_transfer` in `Light")
        with config_errors():
            super().__init__(
                Task,
                LightningDataModule,
                subclass_mode_model=True,
                subclass_mode_data=True,
                save_config_callback=None,
                auto_configure_optimizers=False,
                load_from_checkpoint_support=False,
                parser_class=ConfigParser,
                parser_kwargs={"parser_mode": "omegaconf", "exit_on_error": False},
                args=with_defaults(config),
                run=False,
            )
        if isinstance(self.datamodule, RowsDataModule):
            self.datamodule.run_seed = self.config.seed_everything
        require_world(self._environment, self.trainer.num_devices, self.trainer.num_nodes)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        self.config = parser.parse_object(args)

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_class_arguments(Speed, "speed")
        parser.add_argument("--export_precision", type=Precision, default="float32")
        parser.add_argument("--start_from", type=str | None)

    def _plugins(self) -> list[Any]:
        plugins = _each(self.config_init.trainer.plugins)
        chosen = [plugin for plugin in plugins if isinstance(plugin, ClusterEnvironment)]
        self._environment = chosen[0] if chosen else cluster_environment()
        if not any(isinstance(plugin, CheckpointIO) for plugin in plugins):
            plugins.append(WholeCheckpoints())
        return plugins if chosen else [*plugins, self._environment]

    def _callbacks(self) -> list[Callback]:
        given, folder = self.config_init.trainer, self.files.checkpoint.parent
        last = ModelCheckpoint(folder, "last", save_on_train_epoch_end=True, enable_version_counter=False)
        callbacks = [SeedEachEpoch(self.config.seed_everything), StopOnDivergence(), self.config_init.speed, last]
        has_bar = any(isinstance(callback, ProgressBar) for callback in _each(given.callbacks))
        if given.enable_progress_bar is not False and not has_bar:
            callbacks.append(TQDMProgressBar(refresh_rate=10))
        return callbacks

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        given = self.config.trainer
        if given.accelerator == "auto" and not torch.cuda.is_available():
            kwargs["accelerator"] = "cpu"  # Apple's GPUs lack some of the operations used.
        if given.strategy == "auto" and (given.devices not in (1, "1") or given.num_nodes > 1):
            # Each of two optimisers leaves the other's parameters without gradients.
            kwargs["strategy"] = DDPStrategy(find_unused_parameters=True)
        if given.logger in (None, True):
            kwargs["logger"] = False  # `metrics.csv` takes the place of Lightning's default.
        if given.benchmark is None and not given.deterministic:
            kwargs["benchmark"] = True  # Shapes are fixed, so cuDNN's search for its kernels pays.
        self.trainer_defaults = {"callbacks": self._callbacks()}
        kwargs |= {"plugins": self._plugins(), "precision": given.precision or best_precision(given.accelerator)}
        return super().instantiate_trainer(**kwargs, default_root_dir=self.files.folder)

    def _dumped(self, parsed: Namespace) -> Config:
        config = yaml.safe_load(self.parser.dump(parsed, format="yaml", skip_unset=False))
        config["trainer"] = {key: value for key, value in config["trainer"].items() if value is not None}
        return config

    def resolved_config(self) -> Config:
        """Return the config with every default filled in, and marks of what else the run learns from."""
        config, data = self._dumped(self.config), self.datamodule
        return config | {
            "data_mark": "m" + file_mark("".join(sorted(getattr(data, "trained_on", ()))).encode()),
            "labels_mark": digest(data.training_labels() if isinstance(data, RowsDataModule) else []),
            **input_marks(config),
            "hardware": f"{self.trainer.strategy.root_device.type}, {self.trainer.precision}",
        }

    def _changes(self, config: Config) -> Changes:
        run = self.files
        if not (run.checkpoint.exists() or run.model.exists()):
            return Changes()
        saved = read_yaml(run.config)
        # Parsed again, a setting that was added since takes its default. One that is gone shows as a difference.
        with suppress(ArgumentError):
            recorded = {key: saved[key] for key in RECORDED if key in saved}
            saved = self._dumped(self.parser.parse_object(with_defaults(saved))) | recorded
        return changes_since(run, saved, config)

    def train(self, label: Label, afresh: bool = False) -> None:
        """Train to the end, from the last checkpoint unless `afresh`, and export the model."""
        config, run, first = self.resolved_config(), self.files, self.trainer.is_global_zero
        run.folder.mkdir(parents=True, exist_ok=True)
        # A second command for this run, such as a trial that shares it, waits and then finds it finished.
        with FileLock(run.folder / ".lock") if first else nullcontext():
            changes = Changes() if afresh else self._changes(config)
            if not afresh and run.model.exists() and not changes.longer:
                self.trainer.print(f"{run.folder} is already finished: {run.model}")
                return
            resumes = not afresh and (run.checkpoint.exists() or changes.longer)
            step = read_checkpoint(run.checkpoint)["global_step"] if resumes else 0
            if not step and self.config.start_from:
                self._start_from(self.config.start_from)
            if first:
                # The model goes before the config changes, so no other process takes the longer run for finished.
                set_aside(run.folder, run.results() if afresh else [run.model.name])
                run.write_config(config)
                self._announce(step, changes)
            MetricsFile(run.folder).rewind(step)
            with wandb_run(run.folder, label, flatten(config)) if first else nullcontext() as tracker:
                self._fit(config, step, tracker)

    def _start_from(self, name: str) -> None:
        trained = load_run(name, Network)
        try:
            self.model.start_from(trained)
        except (AttributeError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise FaceveilError(f"start_from: the weights of {name} do not fit this config ({cause}).") from error

    def _announce(self, step: int, changes: Changes) -> None:
        if summary := getattr(self.datamodule, "summary", {}):
            print("Faces:", _listed(summary))
        if step:
            print(f"Resuming {self.files.folder} from step {step}.")
        if changes.inexact:
            print(f"The result will not be exactly an unbroken run's, as {', '.join(changes.inexact[:4])} changed.")

    def _fit(self, config: Config, step: int, tracker: WandbLogger | None) -> None:
        run, trainer = self.files, self.trainer
        trainer.loggers = [*trainer.loggers, MetricsFile(run.folder), *filter(None, [tracker])]
        try:
            trainer.fit(self.model, self.datamodule, ckpt_path=run.checkpoint if step else None, weights_only=True)
        except SIGTERMException:
            # Lightning would exit with 0, and make or a job script would take the run for finished.
            raise SystemExit(128 + signal.SIGTERM) from None
        if not trainer.is_global_zero:
            return
        data = getattr(self.datamodule, "summary", {})
        provenance = {"config": without_paths(config), "data": data, "steps": trainer.global_step}
        self.model.export(run.model, self.config.export_precision, provenance)
        figures = [[name, float(value)] for name, value in trainer.callback_metrics.items() if name.startswith("val/")]
        log_table(trainer, "validation", ["metric", "value"], figures)
        if tracker:
            tracker.experiment.log_artifact(run.model, name=f"model-{tracker.experiment.id}", type="model")
        print(f"Finished: {run.model}")

    def measure(self, stage: Literal["validate", "test"]) -> None:
        """Print the figures of the last checkpoint."""
        read_checkpoint(self.files.checkpoint)
        measure = getattr(self.trainer, stage)
        measure(self.model, self.datamodule, ckpt_path=self.files.checkpoint, weights_only=True, verbose=False)
        for name, value in self.trainer.callback_metrics.items():
            self.trainer.print(f"{name:32}{value:.6g}")


def cache_faces(config: Config) -> Path:
    """Build a config's face cache alone, and return its file."""
    parser = ConfigParser(exit_on_error=False)
    parser.add_subclass_arguments(FaceDataModule, "data")
    with config_errors():
        data = parser.instantiate(parser.parse_object({"data": with_defaults(config).get("data")})).data
    print("Faces:", _listed(data.summary), file=sys.stderr)
    return data.faces.path
