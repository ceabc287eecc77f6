"""Simulated rooms and microphones, so that a sound taught in one place is known in another."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.spatial.ambisonic import encode
from edgecl.spatial.directions import normalize
from edgecl.teaching.procedural import Rng, coloured, convolved, filtered, log_uniform
from edgecl.teaching.recordings import Take

DIFFUSE = np.sqrt(
    [[1.0], [1 / 3], [1 / 3], [1 / 3]], dtype=np.float32
)  # AmbiX gains of such a field
LEAD_SAMPLES = 96  # before the direct sound: room for the equaliser's own response
NARROWBAND_HZ = 7500  # what a 16 kHz microphone passes
NARROWBAND_SHARE = 0.2
LONGEST_TAIL_S = 1.2


@dataclass(frozen=True)
class Room:
    reverberation_s: float  # to fall by 60 dB
    direct_db: float  # the direct sound over everything that follows it
    narrowband: bool

    @classmethod
    def random(cls, rng: Rng, *, direct_db: float = 7) -> Self:
        """Anything from a booth, with about `direct_db`, to a church, with stronger echoes."""
        size = rng.random()
        narrowband = rng.random() < NARROWBAND_SHARE
        return cls(0.12 * 15**size, rng.normal(direct_db - 11 * size, 4), narrowband)

    def response(self, rng: Rng, direction: FloatArray, channels: int) -> FloatArray:
        """Return the first `channels` of an AmbiX response, coloured as loudspeakers are."""
        time_s = (
            np.arange(int(min(self.reverberation_s, LONGEST_TAIL_S) * SAMPLE_RATE)) / SAMPLE_RATE
        )
        noise = rng.standard_normal((channels, len(time_s)), np.float32) * DIFFUSE[:channels]
        lows = filtered(noise, lambda hertz: 1 / (1 + (hertz / 3000) ** 2))
        decay = 10 ** (-3 * time_s / self.reverberation_s)
        tail = (lows * decay + (noise - lows) * decay**1.6) * np.minimum(time_s / 0.02, 1) ** 2
        tail /= np.linalg.norm(tail[0])
        for _ in range(rng.integers(4, 12)):
            delay = int(log_uniform(rng, 0.003, 0.04) * SAMPLE_RATE)
            tail[:, delay] += (
                rng.normal(0, 0.25) * encode(normalize(rng.standard_normal(3)))[:channels]
            )
        response = np.pad(tail / np.linalg.norm(tail[0]), ((0, 0), (LEAD_SAMPLES, 0)))
        response[:, LEAD_SAMPLES] = encode(direction)[:channels] * 10 ** (
            (self.direct_db + rng.normal(0, 2)) / 20
        )
        return self._captured(coloured(rng, response, depth_db=4.5))

    def noise(self, rng: Rng, channels: int, count: int) -> FloatArray:
        """Return diffuse noise of unit power, shape (channels, count)."""
        corner_hz, slope = log_uniform(rng, 40, 1000), rng.uniform(0, 1.2)
        white = rng.standard_normal((channels, min(count, 2**15)), np.float32) * DIFFUSE[:channels]
        shaped = filtered(white, lambda hertz: (1 + (hertz / corner_hz) ** 2) ** (-slope / 2))
        loop = self._captured(coloured(rng, shaped, depth_db=3))
        return np.tile(loop / loop[0].std(), -(-count // loop.shape[1]))[:, :count]

    def play(
        self, rng: Rng, take: Take, direction: FloatArray, channels: int
    ) -> tuple[FloatArray, BoolArray]:
        """Return a take as heard here, at unit power while it lasts.

        The shapes are (channels, samples), with the echo, and (ticks,), without it.
        """
        samples, active = take.trimmed()
        dry = samples - samples.mean()
        wet = convolved(dry, self.response(rng, direction, channels))
        return wet / np.sqrt(wet[0] @ wet[0] / (active.sum() * TICK_SAMPLES) + 1e-20), active

    def _captured(self, samples: FloatArray) -> FloatArray:
        if not self.narrowband:
            return samples
        return filtered(samples, lambda hertz: np.clip((NARROWBAND_HZ - hertz) / 500 + 0.5, 0, 1))
