"""What cameras, editors and codecs do to a picture, batched on the training device.

`degrade` takes pairs: a real face and then its fake. Both get the same draw, so that none of it tells them apart.
"""

import io
import math
from collections.abc import Callable
from functools import cache

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from faceveil.transforms import blur, jitter_colour, luminance, resize, uniform

# The sides at which a 160 px crop was "stored", from a small face in a video to a large one in a photo.
_STORED_SIDES = (64, 80, 96, 112, 128, 160, 160, 160, 160, 192, 240)
_STORAGE_GROUPS = 6


def choose(count: int) -> int:
    """Draw an integer below `count` on the host, where reading it does not stall a GPU."""
    return int(torch.randint(count, ()))


def chance(count: int, probability: float, like: Tensor) -> Tensor:
    """Draw 1 or 0 for each image."""
    return (uniform(count, 0, 1, like) < probability).float()


def smooth_noise(count: int, channels: int, nodes: int, like: Tensor) -> Tensor:
    """Draw Gaussian fields of the images' size that turn about `nodes` times across it."""
    noise = torch.randn(count, channels, nodes, nodes, device=like.device)
    return F.interpolate(noise, like.shape[-2:], mode="bicubic", align_corners=True)


def sharpen(images: Tensor, amount: Tensor) -> Tensor:
    """Apply an unsharp mask."""
    return images + amount * (images - blur(images, 1.2))


def _grain(images: Tensor) -> Tensor:
    """Draw unit noise, mostly in luminance."""
    return torch.randn_like(images[:, :1]) + 0.4 * torch.randn_like(images)


def photograph(crops: Tensor) -> Tensor:
    """Vary the side, light, focus and grain of real faces: what happened before any swap."""
    count = len(crops)
    crops = crops.lerp(crops.flip(-1), chance(count, 0.5, crops))
    crops = crops.lerp(jitter_colour(crops, 0.25), chance(count, 0.6, crops))
    light = 0.15 * smooth_noise(count, 1, 3, crops) + 0.04 * smooth_noise(count, 3, 2, crops)
    crops = crops * (light * chance(count, 0.3, crops)).exp()
    crops = crops.lerp(blur(crops, uniform(count, 0.4, 1.3, crops)), chance(count, 0.15, crops))
    crops = sharpen(crops, uniform(count, 0.2, 1, crops) * chance(count, 0.2, crops))
    grain = blur(_grain(crops), uniform(count, 0.2, 0.8, crops))
    return (crops + grain * uniform(count, 0.004, 0.025, crops) * chance(count, 0.35, crops)).clamp(0, 1)


@cache
def _jpeg_constants(device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the 8-point DCT, and libjpeg's luma and chroma tables at quality 50."""
    steps = torch.arange(8.0)
    dct = torch.cos(math.pi * steps[:, None] * (2 * steps + 1) / 16) / 2
    dct[0] /= math.sqrt(2)
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=50)
    tables = Image.open(file).quantization  # type: ignore[attr-defined]
    return dct.to(device), torch.tensor([tables[0], tables[1]]).view(2, 8, 8).to(device)


def jpeg(images: Tensor, quality: Tensor) -> Tensor:
    """Imitate a 4:2:0 JPEG of each image at its own quality. The sides must be multiples of 16."""
    dct, tables = _jpeg_constants(images.device)
    scale = torch.where(quality < 50, 50 / quality, 2 - quality / 50)[..., None, None]

    def quantize(planes: Tensor, table: Tensor) -> Tensor:
        steps = (table * scale).round().clamp(1, 255) / 255
        spectra = dct @ planes.unfold(2, 8, 8).unfold(3, 8, 8) @ dct.T
        return (dct.T @ ((spectra / steps).round() * steps) @ dct).transpose(3, 4).reshape(planes.shape)

    luma = luminance(images)
    chroma = F.avg_pool2d(torch.cat([(images[:, :1] - luma) / 1.402, (images[:, 2:] - luma) / 1.772], 1), 2)
    luma = quantize(luma - 128 / 255, tables[0]) + 128 / 255
    chroma = F.interpolate(quantize(chroma, tables[1]), scale_factor=2, mode="bilinear")
    red, blue = luma + 1.402 * chroma[:, :1], luma + 1.772 * chroma[:, 1:]
    return torch.cat([red, (luma - 0.299 * red - 0.114 * blue) / 0.587, blue], 1).clamp(0, 1)


def _draw(pairs: Tensor, low: float, high: float) -> Tensor:
    return uniform(len(pairs) // 2, low, high, pairs).repeat_interleave(2, 0)


def _maybe(pairs: Tensor, probability: float) -> Tensor:
    return (_draw(pairs, 0, 1) < probability).float()


def _store(pairs: Tensor) -> Tensor:
    """Pass through a file of another resolution."""
    side, offset = pairs.shape[-1], (choose(16), choose(16))
    stored = resize(pairs, _STORED_SIDES[choose(len(_STORED_SIDES))])
    stored = (stored + _grain(stored) * _draw(pairs, 0.003, 0.03) * _maybe(pairs, 0.15)).clamp(0, 1)
    compressed = jpeg(stored.roll(offset, (2, 3)), 97 - 72 * _draw(pairs, 0, 1) ** 1.5)
    stored = stored.lerp(compressed.roll([-step for step in offset], (2, 3)), _maybe(pairs, 0.7))
    # Video codecs drop faint detail, such as pores and block edges, but keep the strong edges.
    limit = _draw(pairs, 0.003, 0.025) * _maybe(pairs, 0.25)
    stored = stored - (stored - blur(stored, 1.3)).clamp(-limit, limit)
    if stored.shape[-1] < side and choose(2):
        return F.interpolate(stored, (side, side), mode="bicubic")
    return resize(stored, side)


def _cut_off(pairs: Tensor) -> Tensor:
    """Repeat a border, as `align` does where a tight photo ends."""
    side = pairs.shape[-1]
    steps, tight = torch.arange(side, device=pairs.device), _maybe(pairs, 0.2) * side
    for axis, most_before, most_after in (2, 0.3, 0.1), (3, 0.2, 0.2):
        first, last = tight * _draw(pairs, 0, most_before), side - 1 - tight * _draw(pairs, 0, most_after)
        sources = steps.clamp(first.long(), last.long()).transpose(axis, 3)
        pairs = pairs.gather(axis, sources.expand_as(pairs))
    return pairs


def degrade(pairs: Tensor, protect: Callable[[Tensor], Tensor] | None = None, protected_share: float = 0.2) -> Tensor:
    """Apply what happens to a picture after a swap, to (real, fake, real, fake, ...).

    Args:
        pairs: An even number of aligned crops.
        protect: Adds a protective perturbation, which must not be mistaken for a swap.
        protected_share: The share of the pairs that it is given.
    """
    pairs = pairs.lerp(luminance(pairs), _maybe(pairs, 0.03))
    pairs = pairs.lerp(pairs * _draw(pairs, 0.35, 1) + _draw(pairs, 0, 0.06), _maybe(pairs, 0.22))
    pairs = pairs.lerp(blur(pairs, 0.4 + 2.6 * _draw(pairs, 0, 1) ** 2), _maybe(pairs, 0.18))
    pairs = sharpen(pairs, _draw(pairs, 0.2, 1.2) * _maybe(pairs, 0.12)).clamp(0, 1)
    # Each kind of fake fills a stretch of the batch, so the groups below are drawn from all over it.
    shuffled = torch.randperm(len(pairs) // 2).to(pairs.device, non_blocking=True)
    couples = pairs.unflatten(0, (-1, 2))[shuffled]
    if protect and (count := round(protected_share * len(couples))):
        couples[:count] = protect(couples[:count].flatten(0, 1)).unflatten(0, (-1, 2))
    for first in range(min(_STORAGE_GROUPS, len(couples))):
        group = couples[first::_STORAGE_GROUPS]
        group.copy_(_store(group.flatten(0, 1)).view(group.shape))
    return (255 * _cut_off(couples[shuffled.argsort()].flatten(0, 1))).round().clamp(0, 255) / 255
