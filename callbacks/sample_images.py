"""A picture of the first validation faces after each epoch."""

from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from PIL import Image

from callbacks.media import log_picture, run_file
from faceveil.transforms import resize, to_pixels


class SampleImages(Callback):
    """Draw a row for each batch of images that the validation step returns, into `samples/`."""

    def __init__(self, faces: int = 8) -> None:
        self.faces = faces

    def on_validation_batch_end(
        self, trainer: Trainer, task: LightningModule, outputs: Any, batch: Any, batch_idx: int, *_: Any, **__: Any
    ) -> None:
        if batch_idx or not outputs or trainer.sanity_checking or not trainer.is_global_zero:
            return
        rows = {name: images[: self.faces].float() for name, images in outputs.items() if images.ndim == 4}
        if "protected" in rows:
            rows["change x 16"] = 0.5 + 16 * (rows["protected"] - rows["clean"])
        size = max(images.shape[-1] for images in rows.values())
        strips = [torch.cat(list(resize(images, size).expand(-1, 3, -1, -1)), 2) for images in rows.values()]
        path = run_file(trainer, f"samples/step-{trainer.global_step:07}.png")
        Image.fromarray(to_pixels(torch.cat(strips, 1)[None])[0]).save(path, compress_level=1)
        log_picture(trainer, "samples", path, "Rows: " + ", ".join(rows))
