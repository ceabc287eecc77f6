"""One signal from channels that say nothing about themselves."""

import numpy as np

from edgecl.arrays import FloatArray

SILENT_RATIO = 1e-3  # 30 dB below its neighbour, a channel has nothing plugged in
ANTIPHASE_CORRELATION = -0.5  # wide stereo stays above this, and a miswired cable far below


class Downmix:
    """Averages a stereo pair, minding a side that is silent or inverted.

    Of more channels it takes the first that is not silent. That is W in every B-format, whereas
    their average would cancel a source behind the microphone.

    Each sample's choice rests on all samples up to it, so block sizes change nothing.
    """

    def __init__(self, channels: int) -> None:
        self._totals = np.zeros(3 if channels == 2 else channels)

    def __call__(self, block: FloatArray) -> FloatArray:
        """Take shape (n, channels) and return (n, 1)."""
        if not len(block):
            return block[:, :1]
        rows = np.ascontiguousarray(block.T)
        if len(rows) > 2:
            energy = self._running_sums(rows * rows)
            first_alive = (energy >= SILENT_RATIO * energy.max(axis=0)).argmax(axis=0)
            return np.take_along_axis(block, first_alive[:, None], axis=1)
        left, right = rows
        on_left, on_right, shared = self._running_sums(rows[[0, 1, 0]] * rows[[0, 1, 1]])
        inverted = shared < ANTIPHASE_CORRELATION * np.sqrt(on_left * on_right)
        return np.select(
            [on_right < SILENT_RATIO * on_left, on_left < SILENT_RATIO * on_right, inverted],
            [left, right, (left - right) / 2],
            (left + right) / 2,
        )[:, None]

    def _running_sums(self, products: FloatArray) -> FloatArray:
        sums = products.astype(np.float64)
        sums[:, 0] += self._totals
        np.cumsum(sums, axis=1, out=sums)
        self._totals = sums[:, -1].copy()
        return sums
