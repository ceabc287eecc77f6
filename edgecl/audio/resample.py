"""Any supported sample rate in, edgecl's own rate out."""

import numpy as np
import soxr

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.errors import EdgeclError

# Wider than any audio device. Outside it, the number is a typing slip or a damaged header.
MIN_RATE, MAX_RATE = 4_000, 384_000


def check_rate(rate: float, *, name: str = "The audio") -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise EdgeclError(
            f"{name} has a sample rate of {rate} Hz, but edgecl needs {MIN_RATE} to {MAX_RATE} Hz."
        )


class Resampler:
    """Resamples one stream. How it is cut into blocks does not change the result.

    Blocks have shape (n, channels), or (n,) for one channel, and come back alike as float32.
    """

    def __init__(self, rate: float, channels: int = 1) -> None:
        check_rate(rate)
        self._nothing = np.zeros((0, channels), np.float32)
        self._stream = (
            None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, channels)
        )

    def push(self, block: FloatArray) -> FloatArray:
        block = np.ascontiguousarray(block, np.float32)
        self._nothing = np.zeros((0, *block.shape[1:]), np.float32)
        return block if self._stream is None else self._stream.resample_chunk(block)

    def flush(self) -> FloatArray:
        """Return the samples that the filter still holds, and be ready for a new stream."""
        if self._stream is None:
            return self._nothing
        rest = self._stream.resample_chunk(self._nothing, last=True)
        self._stream.clear()
        return rest


def resample(samples: FloatArray, rate: float) -> FloatArray:
    """Return a whole recording, shape (n,) or (n, channels), at edgecl's rate."""
    resampler = Resampler(rate, samples.shape[1] if samples.ndim == 2 else 1)
    most, rest = resampler.push(samples), resampler.flush()
    return np.concatenate([most, rest]) if len(rest) else most
