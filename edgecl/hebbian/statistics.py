"""What a layer remembers of earlier tasks: two bytes and a bit for each kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edgecl.arrays import BoolArray, FloatArray
from edgecl.errors import EdgeclError

PROTECTED_FRACTION = 0.6  # the paper's top k
# What each code stands for, as a share of the layer's scale. A settled kernel moves thousands of
# times less than a new one, so the levels crowd towards zero: even steps would store it as still.
LEVELS = np.linspace(0, 1, 256) ** 2


@dataclass(frozen=True, eq=False)
class ByteBuffer:
    """Non-negative numbers as one byte each, with one scale for all."""

    codes: NDArray[np.uint8]
    scale: float

    @property
    def values(self) -> FloatArray:
        return self.scale * LEVELS[self.codes]

    def holding(self, values: FloatArray, rng: np.random.Generator) -> ByteBuffer:
        """Return a buffer of `values`, each rounded up or down at random so its mean is exact.

        Rounding to the nearest level would drop every contribution under half a step, and a
        long history would stop listening to new tasks.
        """
        scale = float(values.max())
        position = np.interp(values / (scale or 1), LEVELS, np.arange(len(LEVELS)))
        codes = np.floor(position) + (rng.random(len(values)) < position % 1)
        return ByteBuffer(codes.astype(np.uint8), scale)


@dataclass(frozen=True, eq=False)
class FloatBuffer:
    """The unrounded reference that `ByteBuffer` is measured against."""

    values: FloatArray

    def holding(self, values: FloatArray, rng: np.random.Generator) -> FloatBuffer:
        return FloatBuffer(values.astype(np.float32))


@dataclass(frozen=True, eq=False)
class KernelHistory:
    """One layer's statistics over all tasks so far (Casciotti et al., equations 2 and 3)."""

    change: ByteBuffer | FloatBuffer  # each kernel's mean movement in one tracking interval
    activation: ByteBuffer | FloatBuffer  # summed over all intervals
    important: BoolArray  # the protected set
    intervals: float  # how many intervals the two statistics cover

    @classmethod
    def empty(cls, kernels: int, *, quantized: bool = True) -> Self:
        """Return the history of a layer that has learned nothing, and protects nothing."""
        zeros = (
            ByteBuffer(np.zeros(kernels, np.uint8), 0.0)
            if quantized
            else FloatBuffer(np.zeros(kernels, np.float32))
        )
        return cls(zeros, zeros, np.zeros(kernels, bool), 0.0)

    def after_task(
        self, change_sum: FloatArray, activation_sum: FloatArray, intervals: float
    ) -> KernelHistory:
        """Add one task's sums over its `intervals`, and rank the kernels by what is stored."""
        if not intervals:
            return self
        total = self.intervals + intervals
        # Repeatable, yet different for every task, as unbiased rounding needs.
        rng = np.random.default_rng(np.float64(total).view(np.uint64))
        change = (self.change.values * self.intervals + change_sum) / total
        activation = self.activation.holding(self.activation.values + activation_sum, rng)
        ranking = np.argsort(-activation.values, kind="stable")
        important = np.zeros_like(self.important)
        important[ranking[: round(PROTECTED_FRACTION * len(ranking))]] = True
        return KernelHistory(self.change.holding(change, rng), activation, important, total)

    def quantized(self) -> KernelHistory:
        """Return the same history in 8 bits."""
        return self.empty(len(self.important)).after_task(
            self.change.values * self.intervals, self.activation.values, self.intervals
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the history as it is stored. Its size depends only on the number of kernels."""
        arrays: dict[str, NDArray[Any]] = {
            "important": np.packbits(self.important),
            "intervals": np.array([self.intervals]),
        }
        for name, buffer in (("change", self.change), ("activation", self.activation)):
            if isinstance(buffer, ByteBuffer):
                arrays |= {name: buffer.codes, f"{name}_scale": np.array([buffer.scale])}
            else:
                arrays[name] = buffer.values
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Return the 8-bit history that `to_arrays` stored."""
        kernels = np.size(arrays.get("change", ()))
        expected = cls.empty(kernels).to_arrays()
        for name, like in expected.items():
            found = arrays.get(name)
            if (
                found is None
                or (found.dtype, found.shape) != (like.dtype, like.shape)
                or not (np.isfinite(found) & (found >= 0)).all()
            ):
                raise EdgeclError(
                    f"The model's kernel statistics are damaged: '{name}' is missing or invalid.\n"
                    "Restore the model file from a copy, or teach a new one."
                )
        return cls(
            ByteBuffer(arrays["change"], arrays["change_scale"].item()),
            ByteBuffer(arrays["activation"], arrays["activation_scale"].item()),
            np.unpackbits(arrays["important"], count=kernels).astype(bool),
            arrays["intervals"].item(),
        )
