"""The part of a model that turns audio into embeddings."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.hebbian.statistics import KernelHistory
from edgecl.model.settings import Settings, Use

# Without VNNI, x86 adds pairs of 8-bit products in 16 bits. Weights within ±63 cannot overflow
# there, so integer products are exact on every CPU.
WEIGHT_LIMIT = 63


def quantize_rows(rows: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return int8 rows within ±WEIGHT_LIMIT, and the scale that restores each."""
    scales = (np.abs(rows).max(axis=1) / WEIGHT_LIMIT + 1e-20).astype(np.float32)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


@dataclass(frozen=True)
class Layer:
    """Kernels that act on centred, partly whitened patches of (channels, frames, bands)."""

    kernels: FloatArray  # (kernels, inputs)
    centre: FloatArray  # (inputs,)
    whitening: FloatArray  # (inputs, inputs)
    ceilings: FloatArray  # (2,): the input and the output that 8-bit layers map to 255
    history: KernelHistory

    def folded(self) -> tuple[FloatArray, FloatArray]:
        """Return the weights and biases of the one convolution that does it all.

        The Triangle activation subtracts the mean response, which is the mean kernel's response.
        """
        units = self.kernels / np.linalg.norm(self.kernels, axis=1, keepdims=True)
        weights = (units - units.mean(axis=0)) @ self.whitening.astype(np.float32)
        return weights, -weights @ self.centre


@dataclass(frozen=True)
class Projection:
    """Standardises pooled statistics and keeps their main directions, partly whitened."""

    step: FloatArray  # (statistics,): what one 8-bit step of each statistic is worth
    weights: IntArray  # (dimensions, statistics)
    scales: FloatArray  # (dimensions,)
    biases: FloatArray  # (dimensions,)


@dataclass(frozen=True)
class Extractor:
    settings: Settings
    branches: tuple[tuple[Layer, ...], ...]
    projections: dict[Use, Projection]
