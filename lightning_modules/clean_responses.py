"""What frozen substitutes make of each clean training face, worked out once instead of at every step."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from faceveil.networks.autoencoder import Autoencoder
from faceveil.objectives import Response, respond

MOST_BYTES = 2**30


def worth_keeping(substitutes: Sequence[Autoencoder], faces: int, draws: float) -> bool:
    """Tell whether each substitute meets a face often enough, and the responses fit in `MOST_BYTES`."""
    numbers = sum(3 * substitute.output_size**2 + substitute.to_code.out_features for substitute in substitutes)
    return draws >= 2 * faces and 4 * numbers * faces <= MOST_BYTES


class CleanResponses:
    """One substitute's responses, by the `index` of a batch.

    They are all made at the start and in one order, so that a resume gets the same bits and a CUDA graph can read them.

    Args:
        substitute: A frozen model.
        rows: Every index that training draws.
        crops: Gives the clean crops of some rows.
        batch_size: How many to work out at once.
    """

    @torch.no_grad()
    def __init__(
        self, substitute: Autoencoder, rows: Tensor, crops: Callable[[Tensor], Tensor], batch_size: int
    ) -> None:
        rows, device = rows.sort().values, substitute.to_code.weight.device
        self.rows = rows.to(device)
        self.codes = torch.empty(len(rows), substitute.to_code.out_features, device=device)
        self.outputs = torch.empty(len(rows), 3, substitute.output_size, substitute.output_size, device=device)
        for start in range(0, len(rows), batch_size):
            part = slice(start, start + batch_size)
            self.codes[part], self.outputs[part] = respond(substitute, crops(rows[part]))

    def __getitem__(self, rows: Tensor) -> Response:
        places = torch.searchsorted(self.rows, rows)
        return self.codes.index_select(0, places), self.outputs.index_select(0, places)
