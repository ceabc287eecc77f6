"""Named synthetic sounds, for trying edgecl without a microphone. Each call differs a little."""

from collections.abc import Callable

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.teaching.procedural import Rng, filtered

PEAK = 0.5


def _time(seconds: float) -> FloatArray:
    return np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _tone(pitch_hz: FloatArray, levels: list[float]) -> FloatArray:
    phase = 2 * np.pi * np.cumsum(pitch_hz) / SAMPLE_RATE
    return np.array(levels) @ np.sin(np.outer(np.arange(1, len(levels) + 1), phase))


def _faded(samples: FloatArray, fade_s: float) -> FloatArray:
    edge = np.minimum(np.arange(len(samples)) / (fade_s * SAMPLE_RATE), 1)
    return samples * edge * edge[::-1]


def _joined(pieces: list[FloatArray], gap_s: float = 0) -> FloatArray:
    gap = int(gap_s * SAMPLE_RATE)
    samples = np.concatenate([np.pad(piece, (gap, 0)) for piece in pieces])[gap:]
    return (PEAK * samples / np.abs(samples).max()).astype(np.float32)


def _struck(hertz: FloatArray, ring_s: float, seconds: float) -> FloatArray:
    time = _time(seconds)
    modes = np.sin(2 * np.pi * np.outer(hertz, time)) * np.exp(
        -(np.outer(hertz / hertz[0], time / ring_s) ** 0.9)
    )
    return _faded(hertz[0] / hertz @ modes, 0.001)


def doorbell(rng: Rng) -> FloatArray:
    modes = 660 * rng.uniform(0.99, 1.01) * np.array([1, 2.76, 5.4])
    return _joined([_struck(modes, 0.6, rng.uniform(0.45, 0.55)), _struck(0.8 * modes, 0.5, 1.1)])


def alarm(rng: Rng) -> FloatArray:
    beep = _tone(np.full(len(_time(0.14)), 3100 * rng.uniform(0.98, 1.02)), [1, 0.2, 0.1])
    return _joined([_faded(beep, 0.004)] * int(rng.integers(5, 8)), 0.11)


def knock(rng: Rng) -> FloatArray:
    modes = rng.uniform(150, 190) * np.array([1, 1.7, 2.9, 4.3, 6.1, 9.4])
    click = np.exp(-_time(0.16) / 0.004)
    blows = [
        rng.uniform(0.7, 1)
        * (_struck(modes, 0.035, 0.16) + 0.3 * click * rng.standard_normal(len(click)))
        for _ in range(rng.integers(3, 6))
    ]
    return _joined(blows, rng.uniform(0.03, 0.08))


def bark(rng: Rng) -> FloatArray:
    def woof() -> FloatArray:
        arch = np.hanning(len(_time(rng.uniform(0.16, 0.22))))
        voice = _tone(rng.uniform(330, 400) * (1 + 0.4 * arch), [1.0] * 12)
        voice += rng.standard_normal(len(arch))
        return filtered(voice * arch**0.7, lambda hertz: 1 / (1 + ((hertz - 900) / 600) ** 2))

    return _joined([woof() for _ in range(rng.integers(3, 5))], rng.uniform(0.15, 0.22))


def whistle(rng: Rng) -> FloatArray:
    time = _time(rng.uniform(1.2, 1.6))
    pitch_hz = rng.uniform(1500, 1700) * (1 + 0.25 * np.sin(2 * np.pi * rng.uniform(1.6, 2) * time))
    return _joined(
        [_faded(_tone(pitch_hz, [1, 0.08]) + 0.02 * rng.standard_normal(len(time)), 0.03)]
    )


def drill(rng: Rng) -> FloatArray:
    time = _time(rng.uniform(1.6, 2.2))
    motor = _tone(rng.uniform(170, 190) * (1 - 0.5 * np.exp(-time / 0.1)), [1.0, 0.5] * 16)
    return _joined([_faded(motor + 2 * rng.standard_normal(len(time)), 0.03)])


SOUNDS: dict[str, Callable[[Rng], FloatArray]] = {
    sound.__name__: sound for sound in (doorbell, alarm, knock, bark, whistle, drill)
}
