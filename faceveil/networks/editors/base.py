"""What every attribute editor offers to training and to the evaluation."""

from collections.abc import Sequence

import torch
from torch import Tensor

from faceveil.errors import FaceveilError
from faceveil.networks.base import Network

# The intensities that OpenFace estimates, in GANimation's order.
ACTION_UNITS = tuple(f"AU{unit:02}" for unit in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45))
# Three of OpenFace's five grades: pronounced, and still common enough to have been learned.
REQUESTED_INTENSITY = 0.6
# Asking for one attribute of a group clears the others.
EXCLUSIVE_ATTRIBUTES = (
    {"Black_Hair", "Blond_Hair", "Brown_Hair", "Gray_Hair"},
    {"Straight_Hair", "Wavy_Hair"},
    {"Bangs", "Bald"},
    {"Bangs", "Receding_Hairline"},
    {"Mustache", "No_Beard"},
)


class Editor(Network):
    """Redraws a face so that it meets conditions: CelebA attributes or action units, each in [0, 1].

    Args:
        conditions: Their names, in the order of the condition vector.
        size: Side of the input and the output.
        coverage: Side of the view in template sides.
        stride: How far the network shrinks its input.

    Attributes:
        models: How many separate models take turns over a batch, whose length is a multiple of it.
    """

    models = 1

    def __init__(self, conditions: Sequence[str], size: int, coverage: float, stride: int) -> None:
        super().__init__()
        if not conditions or len(set(conditions)) != len(conditions):
            raise FaceveilError(f"an editor needs one or more distinct conditions, not {list(conditions)}")
        if size % stride or size < 2 * stride:
            raise FaceveilError(f"this editor's size must be a multiple of {stride} from {2 * stride} up, not {size}")
        self.size = size
        self.coverage = coverage
        self.edit_names = tuple(conditions)
        # Action units are requested outright, so those edits need no labels.
        self.attributes = () if set(conditions) <= set(ACTION_UNITS) else self.edit_names

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, Tensor | None]:
        """Edit images in [-1, 1]; also return each pixel's share of new colour, if the editor masks."""
        raise NotImplementedError

    def forward(self, faces: Tensor, conditions: Tensor) -> Tensor:
        """Edit N faces, each to its own row of the N x K conditions."""
        return (self.edit(faces * 2 - 1, conditions)[0] + 1) / 2

    def heeded(self, conditions: Tensor) -> Tensor:
        """Keep those of the N x K conditions that bear on each face's edit."""
        return conditions

    def requests(self, labels: Tensor) -> Tensor:
        """Return the N x K x K conditions of every edit: edit k flips attribute k, or raises action unit k alone."""
        names = self.edit_names
        edited = torch.eye(len(names), device=labels.device)
        if not self.attributes:
            return (edited * REQUESTED_INTENSITY).expand(len(labels), -1, -1)
        rivals = [[a != b and any({a, b} <= group for group in EXCLUSIVE_ATTRIBUTES) for b in names] for a in names]
        flipped = (labels[:, None] - edited).abs()
        return flipped * (1 - labels.new_tensor(rivals) * (1 - labels[:, :, None]))

    def edit_all(self, faces: Tensor, labels: Tensor | None = None) -> Tensor:
        """Make every edit of every face, as N x K x 3 x H x W; ``labels`` are the faces' true ``attributes``."""
        if labels is None and self.attributes:
            raise FaceveilError(f"this editor needs each face's attributes ({', '.join(self.attributes)})")
        count = len(self.edit_names)
        requests = self.requests(faces.new_zeros(len(faces), count) if labels is None else labels.to(faces))
        # About 32 pictures a call, so that memory does not grow with the number of edits.
        step = max(32 // count, 1)
        parts = zip(faces.split(step), requests.split(step), strict=True)
        edits = [self(some.repeat_interleave(count, 0), wanted.flatten(0, 1)) for some, wanted in parts]
        return torch.cat(edits).unflatten(0, (len(faces), count))
