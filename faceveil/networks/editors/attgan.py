"""AttGAN (He et al., 2019)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from faceveil.errors import FaceveilError
from faceveil.networks.editors.base import Editor
from faceveil.networks.editors.layers import with_conditions


class AttGAN(Editor):
    """An encoder, and a decoder that is told the attributes.

    Args:
        conditions: The attributes.
        size: Side of the input and the output.
        coverage: Side of the view in template sides.
        width: Channels of the first layer; each further one doubles them.
        depth: Layers of the encoder, and of the decoder.
        shortcuts: How many decoder layers after the first also read the encoder's map of their size.
        injections: How many decoder layers after the first are told the attributes again.
    """

    def __init__(
        self,
        conditions: Sequence[str],
        size: int = 128,
        coverage: float = 1.2,
        width: int = 64,
        depth: int = 5,
        shortcuts: int = 1,
        injections: int = 1,
    ) -> None:
        super().__init__(conditions, size, coverage, stride=2**depth)
        if not (0 <= shortcuts < depth and 0 <= injections < depth):
            raise FaceveilError(f"AttGAN's shortcuts and injections must be from 0 to {depth - 1}")
        self.shortcuts = shortcuts
        self.injections = injections
        widths = [width << level for level in range(depth)]
        self.encoder = nn.ModuleList(
            nn.Sequential(nn.Conv2d(before, after, 4, 2, 1, bias=False), nn.BatchNorm2d(after), nn.LeakyReLU())
            for before, after in zip([3, *widths], widths, strict=False)
        )
        self.decoder = nn.ModuleList()
        channels = 0
        for level, own in enumerate(reversed(widths)):
            channels += own * (level <= shortcuts) + len(conditions) * (level <= injections)
            if level == depth - 1:
                self.decoder.append(nn.Sequential(nn.ConvTranspose2d(channels, 3, 4, 2, 1), nn.Tanh()))
            else:
                grow = nn.ConvTranspose2d(channels, own, 4, 2, 1, bias=False)
                self.decoder.append(nn.Sequential(grow, nn.BatchNorm2d(own), nn.ReLU(inplace=True)))
            channels = own

    def edit(self, images: Tensor, conditions: Tensor) -> tuple[Tensor, None]:
        """Encode the images and decode them with the conditions, which AttGAN centres on zero."""
        maps = [images]
        for layer in self.encoder:
            maps.append(layer(maps[-1]))
        features = maps.pop()
        for level, layer in enumerate(self.decoder):
            if 0 < level <= self.shortcuts:
                features = torch.cat([features, maps.pop()], 1)
            if level <= self.injections:
                features = with_conditions(features, conditions - 0.5)
            features = layer(features)
        return features, None

    def requests(self, labels: Tensor) -> Tensor:
        """Ask for the edited attribute twice as strongly as in training, as the authors do at test time."""
        requests = super().requests(labels)
        return requests + (requests - 0.5) * torch.eye(len(self.edit_names), device=labels.device)
