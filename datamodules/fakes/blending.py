"""Put a new face into an aligned crop, in the many ways that swap tools do."""

import torch
from torch import Tensor

from datamodules.fakes.degradations import chance, faint_detail, sharpen, smooth_noise
from faceveil.faces.alignment import CROP_COVERAGE
from faceveil.transforms import blur, luminance, resize, uniform


def template_coordinates(crops: Tensor) -> tuple[Tensor, Tensor]:
    """Return each pixel's x and y in template sides. Eyes lie at y = 0.46, the mouth at 0.82, the chin near 1.03."""
    side = crops.shape[-1]
    steps = ((torch.arange(side, device=crops.device) + 0.5) / side - 0.5) * CROP_COVERAGE + 0.5
    return steps.view(1, 1, 1, -1), steps.view(1, 1, -1, 1)


def _mean(images: Tensor, weights: Tensor) -> Tensor:
    return (images * weights).sum((2, 3), keepdim=True) / (weights.sum((2, 3), keepdim=True) + 1e-6)


def _skin(crops: Tensor) -> Tensor:
    """Rate from 0 to 1 how near each part's colour is to that of the cheeks and nose."""
    small = resize(crops, 40)
    x, y = template_coordinates(small)
    colours = torch.cat([0.35 * (luminance(small) + 0.05).log(), 1.2 * small / (luminance(small) + 0.1)], 1)
    usual = _mean(colours, (((x - 0.5).abs() < 0.16) & ((y - 0.62).abs() < 0.1)).float())
    return resize(blur(torch.exp(-(colours - usual).square().sum(1, keepdim=True) / 0.06), 1.2), crops.shape[-1])


def eyes_and_mouth(crops: Tensor) -> Tensor:
    """Return a soft mask of the parts that move most, which swappers draw worst."""
    x, y = template_coordinates(crops)
    aside = (x - 0.5).abs()
    eyes = ((aside - 0.16) / 0.09) ** 2 + ((y - 0.46) / 0.045) ** 2
    mouth = (aside / 0.14) ** 2 + ((y - 0.83) / 0.055) ** 2
    return (1.6 - torch.minimum(eyes, mouth)).clamp(0, 1)


def retouch(crops: Tensor) -> Tensor:
    """Smooth the skin and sharpen the rest, as make-up and studio cameras do to real faces."""
    count = len(crops)
    skin = (1.5 * _skin(crops)).clamp(max=1) * (1 - eyes_and_mouth(crops))
    blemishes = faint_detail(crops, uniform(count, 1.2, 3, crops), uniform(count, 0.01, 0.04, crops))
    smoothed = crops - skin * blemishes * uniform(count, 0.5, 1, crops)
    return sharpen(smoothed, uniform(count, 0, 1, crops)).clamp(0, 1)


def square_masks(crops: Tensor) -> Tensor:
    """Draw the wide, soft squares under which one-shot tools paste their whole output."""
    count, (x, y) = len(crops), template_coordinates(crops)
    reach, softness = uniform(count, 0.44, 0.57, crops), uniform(count, 0.06, 0.16, crops)
    across, down = (((reach - offset.abs()) / softness).clamp(0, 1) for offset in (x - 0.5, y - 0.57))
    return across * down


def face_masks(crops: Tensor) -> Tensor:
    """Draw masks from a hard box round brows and mouth to a soft outline of the whole face."""
    count = len(crops)
    x, y = template_coordinates(crops)
    skin = _skin(crops)
    # A turned head lies to one side of its five points.
    centre = _mean(x, skin * ((y - 0.68).abs() < 0.2)).clamp(0.4, 0.6) + uniform(count, -0.02, 0.02, crops)
    top, bottom = uniform(count, 0.08, 0.4, crops), uniform(count, 0.9, 1.1, crops)
    boxy = chance(count, 0.15, crops)
    down = (2 * y - top - bottom) / (bottom - top)
    taper = 1 - uniform(count, 0, 0.4, crops) * (1 - boxy) * down.clamp(0, 1)
    across = (x - centre) / (uniform(count, 0.25, 0.37, crops) * taper)
    power = uniform(count, 2, 4.5, crops) + 12 * boxy
    radius = (across.abs() ** power + down.abs() ** power) ** (1 / power)
    radius = radius + 0.05 * (1 - boxy) * smooth_noise(count, 1, 6, crops)
    # Learned masks stop at hair, hands and the background.
    radius = radius + chance(count, 0.7, crops) * (1 - boxy) * 0.3 * (1 - 2.5 * skin).clamp(min=0)
    softness = 0.03 + 0.4 * uniform(count, 0, 1, crops) ** 1.3
    ramp = ((1 - radius) / softness + 0.5).clamp(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def match_colour(faces: Tensor, crops: Tensor, masks: Tensor, thorough: Tensor) -> Tensor:
    """Match the faces' mean colour to the crops'; for some `thorough` ones also the contrast, or the local light."""
    count = len(crops)
    detail, usual = faces - _mean(faces, masks), _mean(crops, masks)
    contrast = (_mean((crops - usual) ** 2, masks) + 1e-5) / (_mean(detail**2, masks) + 1e-5)
    faces = usual + detail * contrast.clamp(0.2, 3) ** (0.5 * chance(count, 0.6, crops) * thorough)
    reach = uniform(count, 5, 16, crops)
    light = blur((crops - faces) * masks, reach) / (blur(masks, reach) + 1e-3)
    return faces + light * chance(count, 0.55, crops) * thorough


def miscolour(faces: Tensor, strength: Tensor) -> Tensor:
    """Add the errors of brightness, tint and contrast that colour matching leaves."""
    count, mean = len(faces), faces.mean((2, 3), keepdim=True)
    gain = uniform(count, -0.1, 0.1, faces) + 0.025 * torch.randn(count, 3, 1, 1, device=faces.device)
    faces = faces + (faces - luminance(faces)) * strength * uniform(count, -0.25, 0.15, faces)
    return (faces + (faces - mean) * strength * uniform(count, -0.2, 0.1, faces)) * (1 + strength * gain)
