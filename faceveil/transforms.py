"""Image operations.

Those on tensors are batched and differentiable, and read no value on the host, so `torch.compile` traces them.
"""

import math

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from faceveil.faces.alignment import CROP_COVERAGE

Band = tuple[float, float]
"""The sigmas of a finer and a coarser Gaussian, in pixels. The finer may be 0."""


def to_images(pixels: np.ndarray | Tensor) -> Tensor:
    """Turn N x H x W x C bytes into N x C x H x W floats in [0, 1]."""
    return torch.as_tensor(pixels).permute(0, 3, 1, 2) / 255


def to_pixels(images: Tensor) -> np.ndarray:
    """Round N x C x H x W floats in [0, 1] to N x H x W x C bytes."""
    return (images.detach().float() * 255).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()


def recompress(pixels: np.ndarray, quality: int) -> np.ndarray:
    """Return H x W x 3 bytes as they come back from a JPEG file."""
    _, content = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB))


def luminance(images: Tensor) -> Tensor:
    """Return JPEG's luma, as one channel."""
    red, green, blue = images.split(1, dim=1)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def within_ball(clean: Tensor, changed: Tensor, epsilon: float) -> Tensor:
    """Return the valid image nearest to `changed` that differs from `clean` by at most `epsilon`."""
    return (clean + (changed - clean).clamp(-epsilon, epsilon)).clamp(0, 1)


def resize(images: Tensor, size: int) -> Tensor:
    """Resize to a square, averaging when it shrinks."""
    side = images.shape[-1]
    if images.shape[-2:] == (size, size):
        return images
    if images.shape[-2:] == (2 * size, 2 * size):  # Pooling three channels takes a CPU six times as long.
        rows = torch.add(*images.unflatten(-2, (size, 2)).unbind(-2))
        return torch.add(*rows.unflatten(-1, (size, 2)).unbind(-1)) / 4
    if side == images.shape[-2] and side % size == 0:
        return F.avg_pool2d(images, side // size)
    return F.interpolate(images, (size, size), mode="bilinear", antialias=side > size)


def uniform(count: int, low: float, high: float, like: Tensor) -> Tensor:
    """Draw one number an image, shaped to broadcast over a batch."""
    return low + (high - low) * torch.rand(count, 1, 1, 1, device=like.device)


def _poses(draws: Tensor, degrees: float, zoom: float, shift: float) -> Tensor:
    turn, grow, right, down = (2 * draws - 1).unbind(1)
    angle, scale = math.radians(degrees) * turn, 1 + zoom * grow
    cos, sin = scale * angle.cos(), scale * angle.sin()
    return torch.stack([cos, -sin, 2 * shift * right, sin, cos, 2 * shift * down], 1).view(-1, 2, 3)


def random_poses(
    count: int,
    degrees: float = 5,
    zoom: float = 0.025,
    shift: float = 0.025,
    flip: float = 0,
    device: torch.device | None = None,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Draw N x 2 x 3 poses for `view`. Zoom and shift are shares of the view's side; `flip` is a probability."""
    draws = torch.rand(count, 5, device=generator.device if generator else device, generator=generator).to(device)
    poses = _poses(draws[:, :4], degrees, zoom, shift)
    poses[:, :, 0] *= torch.where(draws[:, 4:] < flip, -1, 1)
    return poses


def fixed_poses(indices: Tensor, degrees: float = 5, zoom: float = 0.025, shift: float = 0.025) -> Tensor:
    """Give each sample number its own pose, whatever batch or process it falls in."""
    steps = [(indices.cpu().double() + 1) * math.sqrt(prime) for prime in (2, 3, 5, 7)]
    return _poses(torch.stack(steps, 1).frac().float(), degrees, zoom, shift).to(indices.device)


def _centres(size: int, device: torch.device) -> Tensor:
    return (2 * torch.arange(size, device=device) + 1) / size - 1


def view(
    crops: Tensor, size: int, coverage: float, poses: Tensor | None = None, crop_coverage: float = CROP_COVERAGE
) -> Tensor:
    """Resample aligned crops to what a model of this size and coverage sees, optionally posed.

    Args:
        crops: Square aligned faces.
        size: The side of the result, in pixels.
        coverage: The side of the result, in template sides.
        poses: N x 2 x 3 maps from the posed view's coordinates in [-1, 1] to the plain view's.
        crop_coverage: The coverage of `crops`.
    """
    share, margin = coverage / crop_coverage, (crops.shape[-1] - size) // 2
    if poses is None and share == 1:
        return resize(crops, size)
    same_pixels = crops.shape[-2:] == (size + 2 * margin,) * 2 and math.isclose(crops.shape[-1] * share, size)
    if poses is None and same_pixels and margin > 0:
        return crops[..., margin:-margin, margin:-margin].float()
    oversampling = max(1, math.ceil(crops.shape[-1] * share / size - 0.4))
    steps = _centres(size * oversampling, crops.device) * share
    if poses is None:
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).expand(len(crops), -1, -1, -1)
    else:
        # Written out, because autocast would run affine_grid's matrix product in half precision.
        across, down, offset = poses[:, None, None].unbind(-1)
        grid = across * steps[:, None] + (down * steps[:, None, None] + offset * share)
    return resize(F.grid_sample(crops.float(), grid, padding_mode="border", align_corners=False), size)


def displace(images: Tensor, nodes: Tensor, mode: str = "bilinear") -> Tensor:
    """Read each pixel from further right and down, as a coarse N x 2 x H x W grid says in half sides."""
    size = images.shape[-1]
    flow = F.interpolate(nodes, (size, size), mode="bilinear", align_corners=True)
    steps = _centres(size, images.device)
    grid = flow.permute(0, 2, 3, 1) + torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
    return F.grid_sample(images, grid, mode, padding_mode="border", align_corners=False)


def elastic_warp(images: Tensor, sigma: float = 0.02, nodes: int = 5) -> Tensor:
    """Move the nodes of a coarse grid by Gaussian noise of `sigma` sides, as face-swap training does."""
    return displace(images, torch.randn(len(images), 2, nodes, nodes, device=images.device) * 2 * sigma)


def _gaussian_rows(side: int, sigma: float | Tensor, radius: float, margin: int, device: torch.device) -> Tensor:
    distances = torch.arange(margin + 1 - side, side - margin, device=device)[None]
    kernel = torch.exp(-0.5 * (distances / sigma) ** 2) * (distances.abs() <= radius)
    # Denormal numbers would slow a CPU's matrix product a hundredfold.
    weights = (kernel * (kernel > 1e-6)).squeeze(-2).unfold(-1, side, 1).flip(-2)
    return weights / weights.sum(-1, keepdim=True)


def gaussian_filter(images: Tensor, sigma: float | Tensor, radius: float = math.inf, margin: int = 0) -> Tensor:
    """Filter in full precision, leaving out `margin` pixels on each side.

    Two matrix products are several times faster than a depthwise convolution at the size of a face.
    """
    with torch.autocast(images.device.type, enabled=False):
        rows, columns = (_gaussian_rows(side, sigma, radius, margin, images.device) for side in images.shape[-2:])
        return rows @ (images.float() @ columns.mT)


def blur(images: Tensor, sigma: float | Tensor) -> Tensor:
    """Blur by `sigma` pixels: one number, or N x 1 x 1 x 1 positive ones."""
    return gaussian_filter(images, sigma)


def band_pass(images: Tensor, band: Band | None) -> Tensor:
    """Keep the detail between two blurs, in grey; with no band, keep everything.

    Finer detail moves only the model that it was made for, and broader patches pass through a swapper unchanged.
    """
    if band is None:
        return images
    grey, (fine, coarse) = images.mean(1, keepdim=True), band
    return ((blur(grey, fine) if fine else grey) - blur(grey, coarse)).expand_as(images)


def high_pass(images: Tensor, cycles: float) -> Tensor:
    """Remove every wave with fewer than so many cycles across square images.

    A blur would only weaken those, and a network learns to undo that.
    """
    side, device = images.shape[-1], images.device
    orders = torch.arange(min(side, math.ceil(2 * cycles)), device=device).float()
    with torch.autocast(device.type, enabled=False):
        waves = F.normalize(torch.cos(math.pi * orders[:, None] * (_centres(side, device) + 1) / 2))
        broad = (waves @ images @ waves.T) * (torch.hypot(orders, orders[:, None]) < 2 * cycles)
        return images - waves.T @ broad @ waves


def jitter_colour(images: Tensor, strength: float) -> Tensor:
    """Vary each image's gamma, exposure and saturation by about `strength`, and its white balance by less."""
    count = len(images)
    grey = luminance(images)
    saturated = grey + uniform(count, 1 - 2 * strength, 1 + strength, images) * (images - grey)
    balance = 1 + strength / 3 * (2 * torch.rand(count, 3, 1, 1, device=images.device) - 1)
    gamma = uniform(count, -1.5 * strength, 1.5 * strength, images).exp()
    exposure = uniform(count, 1 - strength, 1 + strength / 2, images)
    return (saturated.clamp(1e-4, 1) ** gamma * balance * exposure).clamp(0, 1)


def vary_faces(crops: Tensor) -> Tensor:
    """Make aligned crops as varied as real photos: in alignment, colour, sharpness and grain. Some turn grey."""
    count, size = len(crops), crops.shape[-1]
    poses = random_poses(count, degrees=4, zoom=0.04, shift=0.02, flip=0.5, device=crops.device)
    crops = jitter_colour(view(crops, size, CROP_COVERAGE, poses), 0.2)
    crops = crops + uniform(count, -0.8, 1.2, crops) * (crops - blur(crops, 1.2))
    crops = crops + uniform(count, 0, 1, crops).square() * (2 / 255) * torch.randn_like(crops[:, :1])
    return torch.where(uniform(count, 0, 1, crops) < 0.04, luminance(crops), crops).clamp(0, 1)


def tinted(grey: Tensor, colours: Tensor, strength: float) -> Tensor:
    """Add to a grey map what is not grey in three others."""
    return grey + strength * (colours - colours.mean(1, keepdim=True))


def grey_waves(images: Tensor) -> Tensor:
    """Draw random waves within ±1, about as fine as a protective pattern's."""
    waves = blur(torch.randn_like(images[:, :1]), uniform(len(images), 1, 3, images))
    return F.rms_norm(waves, waves.shape[1:], eps=1e-12).tanh()
