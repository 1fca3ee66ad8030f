"""The second stage of protection: a few gradient steps on each face, against recognisers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from faceveil.metrics.identity import as_received
from faceveil.metrics.visibility import require_figures, scale_to_targets
from faceveil.networks.base import Network, cpu_has_bf16
from faceveil.networks.recogniser import Recogniser
from faceveil.transforms import blur, resize, tinted

_SIDE = 80  # Finer detail fools only the recognisers that it was made for.
_BETAS, _SLOWING = (0.5, 0.9), 0.6
_KEEPING = 4
_COLOUR = 0.15  # Against grey. It draws no new edge, so it helps where banding allows no more.
_UNSATURATED = 0.97  # Steps could not move a pixel at which tanh is flat.


@dataclass(frozen=True)
class Room:
    """Where a change may lie, and how it is used.

    Attributes:
        epsilon: Its bound.
        head: The mask that it is multiplied by.
        gain: The factor by which the chosen strength then scales it.
    """

    epsilon: float
    head: Tensor
    gain: float = 1.0


class Steps(Network):
    """Add a map to a change, inside tanh, and move it from a random start until recognisers lose the face.

    The start makes each run's change another, so that an opponent cannot draw it again and subtract it.

    Args:
        recogniser: The one that every face is stepped against.
        targets: The figures of `faceveil.metrics.visibility` to which each face's change is scaled down.
        count: How many steps.
        count_against: How many when the user adds recognisers.
        rate: The size of the first step; the later ones are smaller.
        keep: The share of the generator's pattern below which a penalty begins. That pattern is what disturbs
            autoencoder swappers, and what `verify` looks for.
        keep_against: That share when the user adds recognisers, which then come first.
        scatter: The size of the random start.
    """

    def __init__(
        self,
        recogniser: Recogniser,
        targets: dict[str, float],
        count: int = 14,
        count_against: int = 40,
        rate: float = 0.5,
        keep: float = 1.0,
        keep_against: float = 0.7,
        scatter: float = 0.2,
    ) -> None:
        super().__init__()
        require_figures(targets)
        self.recogniser, self.targets, self.trained_on = recogniser, targets, recogniser.trained_on
        self.count, self.count_against = count, count_against
        self.rate, self.keep, self.keep_against, self.scatter = rate, keep, keep_against, scatter

    def forward(
        self, clean: Tensor, change: Tensor, room: Room, against: Sequence[Recogniser] = (), seed: int | None = None
    ) -> Tensor:
        """Return the refined change, masked and within the targets. Without a seed, torch's generator gives one."""
        draws = torch.Generator().manual_seed(int(torch.randint(2**62, ())) if seed is None else seed)
        # The clones leave inference mode, in which `Trainer.predict` calls this.
        with torch.inference_mode(False), torch.no_grad():
            clean, head = clean.clone(memory_format=torch.contiguous_format), room.head.clone()
            drawn = (_UNSATURATED * (change.clone() / room.epsilon).clamp(-1, 1)).atanh()

            def changed_by(maps: Tensor) -> Tensor:
                grey, colours = maps.split([1, 3], 1)
                added = tinted(grey, colours, _COLOUR)
                whole = (drawn + resize(added, clean.shape[-1])).tanh() * (room.epsilon * head)
                whole = whole * scale_to_targets(clean, clean + whole, self.targets)
                # A higher strength gets no more colour, which would show as rainbow streaks.
                return whole.mean(1, keepdim=True).lerp(whole, 1 / room.gain) if room.gain > 1 else whole

            start = blur(torch.randn(len(clean), 4, _SIDE, _SIDE, generator=draws), 2).to(clean.device)
            pattern = changed_by(torch.zeros_like(start)) / _UNSATURATED
            pattern = pattern / pattern.square().sum((1, 2, 3), keepdim=True).clamp_min(1e-12)
            count, keep = (self.count_against, self.keep_against) if against else (self.count, self.keep)
            likeness = _likeness_to(clean, [self.recogniser, *against], draws)

            def loss(maps: Tensor) -> Tensor:
                changed = changed_by(maps)
                lost = (keep - (changed * pattern).sum((1, 2, 3))).clamp_min(0)
                return likeness(clean + room.gain * changed) + _KEEPING * lost.square().sum()

            maps = self.scatter * F.rms_norm(start, start.shape[1:], eps=1e-12)
            return changed_by(_descend(loss, maps, count, self.rate))


def _descend(loss: Callable[[Tensor], Tensor], point: Tensor, count: int, rate: float) -> Tensor:
    """Take Adam's steps. Importing torch's own would add a second to every command."""
    mean, square = torch.zeros_like(point), torch.zeros_like(point)
    for step in range(count):
        with torch.enable_grad():
            (gradient,) = torch.autograd.grad(loss(point.requires_grad_()), point)
        # Dividing each weight by the sum of all so far is Adam's correction of the bias.
        first, second = ((1 - beta) / (1 - beta ** (step + 1)) for beta in _BETAS)
        mean, square = mean.lerp(gradient, first), square.lerp(gradient.square(), second)
        point = point - rate * (1 - _SLOWING * step / count) * mean / (square.sqrt() + 1e-12)
    return point


def _likeness_to(clean: Tensor, judges: Sequence[Recogniser], draws: torch.Generator) -> Callable[[Tensor], Tensor]:
    """Return the sum of the judges' cosines between changed faces, posed anew each time, and the clean ones."""
    half = torch.autocast(clean.device.type, torch.bfloat16, enabled=clean.is_cpu and cpu_has_bf16())
    with half:
        known = [judge(judge.look(clean)) for judge in judges]

    def likeness(changed: Tensor) -> Tensor:
        faces = as_received(changed, draws)
        with half:
            return torch.stack([(judge(faces) * each).sum() for judge, each in zip(judges, known, strict=True)]).sum()

    return likeness
