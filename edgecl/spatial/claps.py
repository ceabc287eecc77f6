"""Finding hand claps, and cutting out the direct sound of each."""

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE

HOP = SAMPLE_RATE // 500  # 2 ms
BEFORE_HOPS = 25  # the quiet that a clap stands out from
AFTER_HOPS = 200  # by then a clap has faded, even in a hall, and a voice or a motor has not
RISE = 50  # 17 dB within one hop
FADE = 0.25
FLOOR = 1e-8  # -80 dB: below this it is a click in digital silence
# Hops kept before and after the onset. A floor's reflection comes later than this.
DIRECT_HOPS = (1, 2)


class ClapFinder:
    """Takes blocks of shape (n, channels) at edgecl's rate."""

    def __init__(self, channels: int) -> None:
        self._samples = np.zeros((0, channels), np.float32)

    def push(self, block: FloatArray) -> list[FloatArray]:
        """Return the first few milliseconds of each clap that has faded by now."""
        samples = np.concatenate([self._samples, block])
        slopes = np.diff(samples, axis=0, prepend=samples[:1])  # no offset, little hum
        hops = len(samples) // HOP
        energy = (slopes[: hops * HOP] ** 2).reshape(hops, HOP * samples.shape[1]).mean(axis=1)
        claps, hop = [], BEFORE_HOPS
        while hop < hops - AFTER_HOPS:
            # The hop just before is left out, since it may hold the clap's first samples.
            quiet = energy[hop - BEFORE_HOPS : hop - 1].mean()
            after = energy[hop : hop + AFTER_HOPS]
            sudden = after[0] > RISE * quiet + FLOOR
            if sudden and after[-BEFORE_HOPS:].mean() < FADE * after[:BEFORE_HOPS].mean():
                claps.append(slopes[(hop - DIRECT_HOPS[0]) * HOP : (hop + DIRECT_HOPS[1]) * HOP])
                hop += AFTER_HOPS
            else:
                hop += 1
        self._samples = samples[(hop - BEFORE_HOPS) * HOP :]
        return claps

    def flush(self) -> list[FloatArray]:
        """Return a clap in the last moments of the input."""
        return self.push(np.repeat(self._samples[-1:], AFTER_HOPS * HOP, axis=0))
