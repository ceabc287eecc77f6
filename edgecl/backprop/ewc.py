"""Elastic weight consolidation (Kirkpatrick et al., 2017), the baseline of Casciotti et al."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

STRENGTH = 5.0  # λ, as in the authors' public code
# The paper does not describe this network. These give a small ReLU one that trains in a minute.
CHANNELS = (16, 32, 64, 128)
EPOCHS = 20
BATCH = 16
RATE = 0.001


@dataclass(frozen=True, eq=False)
class Anchor:
    """The shared weights after a task, and the diagonal of their Fisher information."""

    weights: Tensor
    fisher: Tensor


class EwcNetwork:
    """Shared ReLU convolutions, with a linear head for each task."""

    def __init__(self, rng: np.random.Generator, *, strength: float = STRENGTH) -> None:
        self._rng, self._strength = rng, strength
        self._heads: list[nn.Module] = []
        self.anchors: list[Anchor] = []
        # Group norm keeps no running statistics, which would drift out of the penalty's reach.
        layers: list[nn.Module] = [nn.GroupNorm(1, 1, affine=False)]
        for inputs, outputs in pairwise((1, *CHANNELS)):
            convolution = nn.Conv2d(inputs, outputs, 3, stride=2 if inputs == 1 else 1, padding=1)
            layers += [convolution, nn.MaxPool2d(2), nn.GroupNorm(4, outputs), nn.ReLU()]
        self._body = self._seeded(nn.Sequential(*layers))

    def learn(self, spectrograms: Tensor, targets: Tensor, classes: int) -> None:
        """Train a new head and the shared layers on (clips, bands, frames), then anchor them."""
        pooled = self._pool(spectrograms[:1]).shape[1]
        self._heads.append(self._seeded(nn.Linear(pooled, classes)))
        parameters = [*self._body.parameters(), *self._heads[-1].parameters()]
        optimizer = torch.optim.Adam(parameters, lr=RATE, fused=True)
        for _ in range(EPOCHS):
            for batch in torch.split(torch.from_numpy(self._rng.permutation(len(targets))), BATCH):
                loss = self._loss(spectrograms[batch], targets[batch]) + self._penalty()
                optimizer.zero_grad()
                torch.autograd.backward(loss)
                optimizer.step()
        self.anchors.append(Anchor(self._weights().detach(), self._fisher(spectrograms, targets)))

    def scores(self, spectrograms: Tensor) -> Tensor:
        """Return the logits of all tasks' heads side by side, (clips, classes)."""
        with torch.no_grad():
            pooled = torch.cat([self._pool(batch) for batch in torch.split(spectrograms, BATCH)])
            return torch.cat([head(pooled) for head in self._heads], dim=1)

    def _pool(self, spectrograms: Tensor) -> Tensor:
        maps = spectrograms[:, None].to(memory_format=torch.channels_last)
        return self._body(maps).mean(dim=3).flatten(1)

    def _loss(self, spectrograms: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(self._heads[-1](self._pool(spectrograms)), targets)

    def _weights(self) -> Tensor:
        return torch.cat([parameter.flatten() for parameter in self._body.parameters()])

    def _penalty(self) -> Tensor | float:
        weights = self._weights()
        pulls = (anchor.fisher @ (weights - anchor.weights) ** 2 for anchor in self.anchors)
        return self._strength / 2 * sum(pulls)

    def _fisher(self, spectrograms: Tensor, targets: Tensor) -> Tensor:
        """Return the mean squared gradient of single clips; a batch's gradients would cancel."""
        total = torch.zeros_like(self._weights())
        for clip, target in zip(spectrograms[:, None], targets[:, None], strict=True):
            gradients = torch.autograd.grad(self._loss(clip, target), [*self._body.parameters()])
            total += torch.cat([gradient.flatten() for gradient in gradients]) ** 2
        return total / len(targets)

    def _seeded(self, module: nn.Module) -> nn.Module:
        """Redraw PyTorch's default starting weights from this network's own generator."""
        for layer in module.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                bound = layer.weight[0].numel() ** -0.5
                for parameter in layer.parameters():
                    draws = self._rng.uniform(-bound, bound, parameter.shape)
                    parameter.data = torch.from_numpy(draws).float()
        return module
