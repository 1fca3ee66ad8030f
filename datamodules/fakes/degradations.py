"""What cameras, editors and codecs do to a picture, batched on the training device.

`degrade` takes pairs: a real face and then its fake. Both get the same draw, so that none of it tells them apart.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.fakes.codecs import block_chroma, jpeg, key_frame, predicted_frame
from faceveil.transforms import blur, jitter_colour, luminance, resize, uniform

# The scales at which a crop was "stored", from a small face in a video to an enlarged one.
_STORED_SCALES = (0.4, 0.5, 0.6, 0.7, 0.8, 1, 1, 1, 1, 1, 1.2, 1.2, 1.4)
_STORAGE_GROUPS = 4


def choose(count: int) -> int:
    """Draw an integer below `count` on the host, where reading it does not stall a GPU."""
    return int(torch.randint(count, ()))


def chance(count: int, probability: float, like: Tensor) -> Tensor:
    """Draw 1 or 0 for each image."""
    return (uniform(count, 0, 1, like) < probability).float()


def sometimes(images: Tensor, share: float, change: Callable[[Tensor], Tensor], together: int = 1) -> Tensor:
    """Change a random share of the images, keeping each run of `together` whole. The others cost nothing."""
    if not share:
        return images
    runs = images.unflatten(0, (-1, together))
    chosen = torch.randperm(len(runs), device=images.device)[: int(share * len(runs) + torch.rand(()))]
    if not len(chosen):
        return images
    return runs.index_copy(0, chosen, change(runs[chosen].flatten(0, 1)).unflatten(0, (-1, together))).flatten(0, 1)


def smooth_noise(count: int, channels: int, nodes: int, like: Tensor) -> Tensor:
    """Draw Gaussian fields of the images' size that turn about `nodes` times across it."""
    noise = torch.randn(count, channels, nodes, nodes, device=like.device)
    return F.interpolate(noise, like.shape[-2:], mode="bicubic", align_corners=True)


def sharpen(images: Tensor, amount: Tensor) -> Tensor:
    """Apply an unsharp mask."""
    return images + amount * (images - blur(images, 1.2))


def faint_detail(images: Tensor, sigma: float | Tensor, limit: Tensor) -> Tensor:
    """Return the texture that is finer than `sigma`, without the part of strong edges that passes `limit`."""
    return (images - blur(images, sigma)).clamp(-limit, limit)


def _grain(images: Tensor) -> Tensor:
    """Draw unit noise, mostly in luminance."""
    return torch.randn_like(images[:, :1]) + 0.4 * torch.randn_like(images)


def _relight(crops: Tensor) -> Tensor:
    return crops * (0.15 * smooth_noise(len(crops), 1, 3, crops) + 0.04 * smooth_noise(len(crops), 3, 2, crops)).exp()


def _add_sensor_noise(crops: Tensor) -> Tensor:
    return crops + blur(_grain(crops), uniform(len(crops), 0.2, 0.8, crops)) * uniform(len(crops), 0.004, 0.025, crops)


def photograph(crops: Tensor) -> Tensor:
    """Vary the light, focus and grain of real faces: what happened before any swap."""
    crops = sometimes(crops.contiguous(), 0.6, lambda some: jitter_colour(some, 0.25))
    crops = sometimes(crops, 0.3, _relight)
    crops = sometimes(crops, 0.15, lambda some: blur(some, uniform(len(some), 0.4, 1.3, some)))
    crops = sometimes(crops, 0.2, lambda some: sharpen(some, uniform(len(some), 0.2, 1, some)))
    return sometimes(crops, 0.45, _add_sensor_noise).clamp(0, 1)


def _draw(pairs: Tensor, low: float, high: float) -> Tensor:
    return uniform(len(pairs) // 2, low, high, pairs).repeat_interleave(2, 0)


_some_pairs = partial(sometimes, together=2)


def _add_noise(pairs: Tensor) -> Tensor:
    return (pairs + _grain(pairs[::2]).repeat_interleave(2, 0) * _draw(pairs, 0.003, 0.03)).clamp(0, 1)


def _off_grid(pairs: Tensor, codec: Callable[[Tensor], Tensor]) -> Tensor:
    """A face lies anywhere on its picture's grid of blocks."""
    down, right = choose(16), choose(16)
    return codec(pairs.roll((down, right), (2, 3))).roll((-down, -right), (2, 3))


def _compress(pairs: Tensor) -> Tensor:
    return _off_grid(pairs, lambda moved: jpeg(moved, 97 - 72 * _draw(pairs, 0, 1) ** 1.5))


def _denoise(pairs: Tensor) -> Tensor:
    """Drop pores and block edges, as video codecs do."""
    return pairs - faint_detail(pairs, 1.3, _draw(pairs, 0.003, 0.025))


def _shake(pairs: Tensor) -> Tensor:
    """Smear along a short path, as motion does."""
    down, right = choose(5) - 2, choose(7) - 3
    steps = max(abs(down), abs(right), 1)
    shifts = [(round(down * step / steps), round(right * step / steps)) for step in range(-steps, steps + 1)]
    return torch.stack([pairs.roll(shift, (2, 3)) for shift in shifts]).mean(0)


def _focus_unevenly(pairs: Tensor) -> Tensor:
    """Soften a broad part, as depth and motion do. Unlike a swap's softness, it does not follow the face."""
    field = smooth_noise(len(pairs) // 2, 1, 3, pairs).repeat_interleave(2, 0)
    return pairs.lerp(blur(pairs, _draw(pairs, 0.8, 2.2)), (2 * field).sigmoid())


def _encode(pairs: Tensor) -> Tensor:
    if choose(3):
        return _off_grid(pairs, lambda moved: predicted_frame(moved, 17 + 17 * _draw(pairs, 0, 1) ** 1.3))
    return _off_grid(pairs, lambda moved: key_frame(moved, 92 - 70 * _draw(pairs, 0, 1) ** 1.3))


# What a file may do to a picture, and to which share of them. A frame is often saved again as a screenshot.
_IN_A_PHOTO = (0.15, _add_noise), (0.7, _compress), (0.25, _denoise)
_IN_A_VIDEO = (
    (0.12, _shake),
    (0.2, _focus_unevenly),
    (0.15, _add_noise),
    (1, _encode),
    (0.6, block_chroma),
    (0.2, _compress),
)


def _store(pairs: Tensor, side: int, filmed: bool) -> Tensor:
    """Pass through a file of another resolution, and come back at `side`."""
    stored = resize(pairs, 16 * max(1, round(pairs.shape[-1] * _STORED_SCALES[choose(len(_STORED_SCALES))] / 16)))
    for share, change in _IN_A_VIDEO if filmed else _IN_A_PHOTO:
        stored = _some_pairs(stored, share, change)
    if stored.shape[-1] < side and choose(2):
        return F.interpolate(stored, (side, side), mode="bicubic")
    return resize(stored, side)


def occlude(pairs: Tensor) -> Tensor:
    """Put a black frame or a piece of another picture in front, often of a face that is out of focus.

    Without this, a bystander's soft face beside a sharp edge looks just like a swap.
    """
    side = pairs.shape[-1]
    steps = torch.linspace(-1, 1, side, device=pairs.device)
    angle, x, y = _draw(pairs, 0, 2 * math.pi), steps, steps[:, None] - 0.15
    along, across = x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()
    framed = _draw(pairs, 0, 1) < 0.45
    beyond = along - _draw(pairs, 0.15, 0.6) - ~framed * _draw(pairs, 0, 1.5) * across**2
    other = pairs[::2].roll((1, side // 4 + choose(side // 2), choose(side)), (0, 2, 3)).repeat_interleave(2, 0)
    behind = _some_pairs(pairs, 0.6, lambda some: blur(some, side * _draw(some, 0.004, 0.022)))
    return behind.lerp(~framed * other, (beyond * side / 2).clamp(0, 1))


def next_frame(pairs: Tensor) -> Tensor:
    """Vary pairs as the frames of one shot differ: in motion, and in what the codec keeps."""
    return _encode(_some_pairs(pairs, 0.25, _shake))


def _cut_off(pairs: Tensor) -> Tensor:
    """Repeat a border, as `align` does where a tight photo ends."""
    side = pairs.shape[-1]
    steps = torch.arange(side, device=pairs.device)
    for axis, most_before, most_after in (2, 0.3, 0.1), (3, 0.2, 0.2):
        first, last = side * _draw(pairs, 0, most_before), side - 1 - side * _draw(pairs, 0, most_after)
        pairs = pairs.gather(axis, steps.clamp(first.long(), last.long()).transpose(axis, 3).expand_as(pairs))
    return pairs


def degrade(
    pairs: Tensor,
    side: int,
    protect: Callable[[Tensor], Tensor] | None = None,
    protected_share: float = 0.12,
    occluded_share: float = 0.0,
    video_share: float = 0.0,
) -> Tensor:
    """Apply what happens to a picture after a swap, to (real, fake, real, fake, ...).

    Args:
        pairs: An even number of aligned crops.
        side: The side of the result.
        protect: Adds a protective perturbation, which must not be mistaken for a swap.
        protected_share: The share of the pairs that it is given.
        occluded_share: The share of the pairs that are partly hidden.
        video_share: The share of the pairs that are stored as frames of a video.
    """
    pairs = _some_pairs(pairs, occluded_share, occlude)
    pairs = _some_pairs(pairs, 0.03, lambda some: luminance(some).expand_as(some))
    pairs = _some_pairs(pairs, 0.35, lambda some: some * _draw(some, 0.25, 1) + _draw(some, 0, 0.06))
    pairs = _some_pairs(pairs, 0.18, lambda some: blur(some, 0.4 + 2.6 * _draw(some, 0, 1) ** 2))
    pairs = _some_pairs(pairs, 0.12, lambda some: sharpen(some, _draw(some, 0.2, 1.2))).clamp(0, 1)
    couples = (_some_pairs(pairs, protected_share, protect) if protect else pairs).unflatten(0, (-1, 2))
    stored = couples.new_empty(*couples.shape[:3], side, side)
    # Each kind of fake fills a stretch of the batch, so each group takes from all over it.
    for first in range(min(_STORAGE_GROUPS, len(couples))):
        group = slice(first, None, _STORAGE_GROUPS)
        filmed = video_share > 0 and float(torch.rand(())) < video_share
        stored[group] = _store(couples[group].flatten(0, 1), side, filmed).unflatten(0, (-1, 2))
    return (255 * _some_pairs(stored.flatten(0, 1), 0.35, _cut_off)).round().clamp(0, 255) / 255
