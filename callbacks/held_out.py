"""The hook that the callbacks share."""

from typing import Any

from lightning import Callback, Trainer


class HeldOutCallback(Callback):
    """Treats validation and test batches alike."""

    def on_held_out_batch(self, trainer: Trainer, task: Any, images: Any, batch: Any, number: int) -> None:
        """Handle the named `images` that the task's step returned for a batch."""
        raise NotImplementedError

    def on_validation_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        self.on_held_out_batch(trainer, pl_module, outputs, batch, batch_idx)

    on_test_batch_end = on_validation_batch_end
