"""The five-layer extractor of Casciotti et al., at any width.

PyTorch only runs the convolutions. The kernels learn through `edgecl.hebbian`, as the product's do.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgecl.hebbian.plasticity import LayerLearner
from edgecl.hebbian.softhebb import Rule
from edgecl.hebbian.statistics import KernelHistory


@dataclass(frozen=True)
class LayerPreset:
    kernels: int  # at width 1
    size: int
    rule: Rule
    triangle_power: float


# The paper's text gives none of these settings; they are those of its authors' public code.
PAPER_LAYERS = (
    LayerPreset(48, 5, Rule(sharpness=1.1, rate=0.08, power=0.75), 0.7),
    LayerPreset(192, 3, Rule(sharpness=0.7, rate=0.01, power=0.75), 0.7),
    LayerPreset(768, 3, Rule(sharpness=0.5, rate=0.01, power=0.75), 0.7),
    LayerPreset(3072, 3, Rule(sharpness=0.4, rate=0.01, power=0.75), 1.4),
    LayerPreset(12288, 3, Rule(sharpness=0.25, rate=0.01, power=0.75), 1.0),
)
START_NORM = 5.0
BATCH = 10
MIN_KERNELS = 2  # Triangle subtracts the mean over kernels, so one alone is always silent


@dataclass(frozen=True, eq=False)
class Layer:
    preset: LayerPreset
    kernels: Tensor  # (kernels, size · size · channels)
    mean: Tensor  # batch norm's running statistics, (channels,)
    variance: Tensor
    history: KernelHistory


@dataclass(frozen=True)
class Firing:
    """How much kernel plasticity did in one layer during one task."""

    steps: int
    fired: int  # steps on which the condition of equation 4 held
    damped: int  # updates of single kernels that were slowed


@dataclass(frozen=True, eq=False)
class HebbianNetwork:
    """Learning returns a new network, so variants can branch from a shared first task."""

    layers: tuple[Layer, ...]
    dtype: torch.dtype  # of the convolutions; kernels and their updates are always float32

    @classmethod
    def untrained(
        cls, width: float, rng: np.random.Generator, *, dtype: torch.dtype = torch.float32
    ) -> HebbianNetwork:
        """Return random layers with `width` times the paper's kernels, and float statistics."""
        layers, channels = [], 1
        for preset in PAPER_LAYERS:
            count, inputs = max(MIN_KERNELS, round(width * preset.kernels)), preset.size**2
            kernels = torch.from_numpy(rng.standard_normal((count, inputs * channels), np.float32))
            kernels *= START_NORM / (inputs * channels) ** 0.5
            history = KernelHistory.empty(count, quantized=False)
            layers.append(
                Layer(preset, kernels, torch.zeros(channels), torch.ones(channels), history)
            )
            channels = count
        return cls(tuple(layers), dtype)

    def quantized(self) -> HebbianNetwork:
        """Return the network with its statistics in 8 bits from here on."""
        layers = (replace(layer, history=layer.history.quantized()) for layer in self.layers)
        return replace(self, layers=tuple(layers))

    def learn(
        self, spectrograms: Tensor, rng: np.random.Generator, *, plasticity: bool
    ) -> tuple[HebbianNetwork, list[Firing]]:
        """Make one shuffled pass over (clips, bands, frames), with all layers learning together."""
        layers = [
            replace(layer, mean=layer.mean.clone(), variance=layer.variance.clone())
            for layer in self.layers
        ]
        learners = [
            LayerLearner(
                layer.kernels.numpy(),
                layer.preset.rule,
                layer.history,
                plasticity=plasticity,
                triangle_power=layer.preset.triangle_power,
            )
            for layer in layers
        ]
        for batch in torch.split(torch.from_numpy(rng.permutation(len(spectrograms))), BATCH):
            maps = spectrograms[batch, None]
            for index, (layer, learner) in enumerate(zip(layers, learners, strict=True)):
                inputs, responses = self._respond(layer, maps, training=True)
                size = layer.preset.size
                patches = inputs.float().unfold(2, size, 1).unfold(3, size, 1)
                learner.step(
                    patches.permute(0, 2, 3, 4, 5, 1).flatten(3).flatten(0, 2).numpy(),
                    responses.permute(0, 2, 3, 1).flatten(0, 2).float().numpy(),
                )
                layers[index] = replace(layer, kernels=torch.from_numpy(learner.kernels))
                maps = _activate_and_pool(responses, layer.preset)
        learned = tuple(
            replace(layer, history=learner.history())
            for layer, learner in zip(layers, learners, strict=True)
        )
        firings = [Firing(learner.steps, learner.fired, learner.damped) for learner in learners]
        return replace(self, layers=learned), firings

    def features(self, spectrograms: Tensor) -> Tensor:
        """Return the flattened output of the frozen layers, (clips, features)."""
        layers = [replace(layer, kernels=layer.kernels.to(self.dtype)) for layer in self.layers]
        outputs = []
        for maps in torch.split(spectrograms[:, None], BATCH):
            for layer in layers:
                _, responses = self._respond(layer, maps, training=False)
                maps = _activate_and_pool(responses, layer.preset)
            outputs.append(maps.flatten(1))
        return torch.cat(outputs)

    def _respond(self, layer: Layer, maps: Tensor, *, training: bool) -> tuple[Tensor, Tensor]:
        """Return the layer's normalised, padded input, and the kernels' responses to it."""
        size = layer.preset.size
        maps = functional.batch_norm(maps.float(), layer.mean, layer.variance, training=training)
        inputs = functional.pad(maps.to(self.dtype), [size // 2] * 4, mode="reflect")
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        weights = torch.unflatten(layer.kernels.to(self.dtype), 1, (size, size, -1))
        return inputs, functional.conv2d(inputs, weights.permute(0, 3, 1, 2))


def _activate_and_pool(responses: Tensor, preset: LayerPreset) -> Tensor:
    centred = responses - responses.mean(dim=1, keepdim=True)
    if preset is PAPER_LAYERS[-1]:
        return functional.avg_pool2d(centred.relu() ** preset.triangle_power, 2)
    # Triangle never decreases, so pooling first gives the same result from a quarter of the powers.
    return functional.max_pool2d(centred, 4, stride=2, padding=1).relu() ** preset.triangle_power
