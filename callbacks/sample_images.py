"""A picture of the first validation faces after each epoch."""

from typing import Any

import torch
from lightning import Trainer
from PIL import Image

from callbacks.held_out import HeldOutCallback
from callbacks.media import log_picture, run_file
from faceveil.transforms import resize, to_pixels


class SampleImages(HeldOutCallback):
    """Draw a row for each batch of images that the validation step returns, into `samples/`."""

    def __init__(self, faces: int = 8) -> None:
        self.faces = faces

    def on_held_out_batch(self, trainer: Trainer, task: Any, images: Any, batch: Any, number: int) -> None:
        if number or not images or not trainer.validating or not trainer.is_global_zero:
            return
        rows = {name: row[: self.faces].float() for name, row in images.items() if row.ndim == 4}
        if "protected" in rows:
            rows["change x 16"] = 0.5 + 16 * (rows["protected"] - rows["clean"])
        size = max(row.shape[-1] for row in rows.values())
        strips = [torch.cat(list(resize(row, size).expand(-1, 3, -1, -1)), 2) for row in rows.values()]
        path = run_file(trainer, f"samples/step-{trainer.global_step:07}.png")
        Image.fromarray(to_pixels(torch.cat(strips, 1)[None])[0]).save(path, compress_level=1)
        log_picture(trainer, "samples", path, "Rows: " + ", ".join(rows))
