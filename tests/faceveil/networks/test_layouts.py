"""The shortcuts that make training fast must compute what the plain operations do."""

from copy import deepcopy

import pytest
import torch
import torch.nn.functional as F

from faceveil.networks.autoencoder import Autoencoder
from faceveil.networks.editors.layers import hourglass
from faceveil.networks.generator import Generator
from faceveil.networks.guides import pixel_maps
from faceveil.transforms import resize, view


@pytest.mark.parametrize(
    "make",
    [
        lambda: Autoencoder(32, encoder_widths=[8, 8], bottleneck_widths=[8, 6], decoder_widths=[5], residual=True),
        lambda: Generator(32, widths=[4, 6, 8], centred=True),
        lambda: hourglass(3, 3, blocks=1),
    ],
)
def test_both_layouts_give_the_same_pictures_and_gradients(make):
    torch.manual_seed(0)
    plain, faces, target = make(), torch.rand(3, 3, 32, 32), torch.randn(3, 3, 32, 32)
    for weight in plain.parameters():  # Equal sub-pixels would hide a wrong order.
        weight.data += 0.05 * torch.randn_like(weight)
    fast = deepcopy(plain).to(memory_format=torch.channels_last)
    results = []
    for network in plain, fast:
        pictures = network(faces)
        results.append([pictures, *torch.autograd.grad((pictures * target).sum(), list(network.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("size", [1, 5, 16])
def test_halving_averages_each_four_pixels(size):
    images = torch.rand(2, 3, 2 * size, 2 * size, generator=torch.Generator().manual_seed(size))
    torch.testing.assert_close(resize(images, size), F.avg_pool2d(images, 2))


@pytest.mark.parametrize(("side", "size", "coverage"), [(80, 64, 1.0), (25, 20, 1.0), (20, 16, 0.9), (20, 24, 1.5)])
def test_a_view_without_a_pose_is_the_view_in_the_plain_pose(side, size, coverage):
    crops = torch.rand(1, 3, side, side, generator=torch.Generator().manual_seed(side))
    resampled = view(crops, size, coverage, torch.eye(2, 3)[None])
    torch.testing.assert_close(view(crops, size, coverage), resampled, atol=1e-4, rtol=0)


def test_a_generators_fine_detail_is_taken_against_a_five_pixel_box():
    grey = torch.rand(2, 1, 12, 12, generator=torch.Generator().manual_seed(0))
    detail = F.pixel_shuffle(pixel_maps(grey.expand(-1, 3, -1, -1)), 2)[:, 3:]
    torch.testing.assert_close(detail, 16 * (grey - F.avg_pool2d(grey, 5, 1, 2, count_include_pad=False)))
