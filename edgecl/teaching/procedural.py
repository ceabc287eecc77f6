"""Procedural sounds: what the seed kernels learn from, and what a model knows not to report.

They are made from random numbers alone, so nothing learned from them carries anyone's licence.
"""

from collections.abc import Callable

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE

Rng = np.random.Generator
NYQUIST_HZ = SAMPLE_RATE / 2
CYCLE_SAMPLES = 1024  # of a wavetable


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def wander(rng: Rng, count: int, rate_hz: float) -> FloatArray:
    """Return a random curve of unit size that changes about `rate_hz` times a second."""
    knots = rng.standard_normal(int(count / SAMPLE_RATE * rate_hz) + 3)
    steps = np.arange(0, count + 48, 48)
    position = steps * rate_hz / SAMPLE_RATE
    eased = np.floor(position) + 0.5 - 0.5 * np.cos(np.pi * (position % 1))
    return np.interp(np.arange(count), steps, np.interp(eased, np.arange(len(knots)), knots))


def fast_size(count: int) -> int:
    """Return the least length of at least `count` that the FFT handles quickly."""
    return min(odd << max(0, (-(-count // odd) - 1).bit_length()) for odd in (1, 3, 5, 9, 15))


def filtered(samples: FloatArray, gain: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Apply a zero-phase filter, given as the amplitude gain at each frequency in hertz."""
    size = fast_size(samples.shape[-1])
    spectrum = np.fft.rfft(samples.astype(np.float32), size)
    spectrum *= gain(np.fft.rfftfreq(size, 1 / SAMPLE_RATE)).astype(np.float32)
    return np.fft.irfft(spectrum, size)[..., : samples.shape[-1]]


def convolved(samples: FloatArray, response: FloatArray) -> FloatArray:
    """Convolve along the last axis, keeping the whole tail."""
    count = samples.shape[-1] + response.shape[-1] - 1
    size = fast_size(count)
    first, second = (np.fft.rfft(x.astype(np.float32), size) for x in (samples, response))
    return np.fft.irfft(first * second, size)[..., :count]


def coloured(rng: Rng, samples: FloatArray, *, depth_db: float) -> FloatArray:
    """Apply a random smooth equaliser whose bumps are about `depth_db` high."""
    corners = np.geomspace(40, NYQUIST_HZ, rng.integers(4, 16))
    gains_db = depth_db * (
        rng.standard_normal(len(corners)) + rng.normal() * np.linspace(-1, 1, len(corners))
    )
    return filtered(samples, lambda hertz: np.interp(hertz, corners, 10 ** (gains_db / 20)))


def resonant(rng: Rng, samples: FloatArray) -> FloatArray:
    """Pass a sound through a few broad resonances, like those of a throat or a box."""
    centres = log_uniform(rng, 250, 1500) * np.cumsum(rng.uniform(0.7, 2.2, rng.integers(1, 5)))
    grid = np.geomspace(20, NYQUIST_HZ, 400)[:, None]
    peaks = rng.uniform(0.2, 1, len(centres)) ** 2 / np.hypot(
        1, log_uniform(rng, 2, 12) * (grid / centres - centres / grid)
    )
    return filtered(samples, lambda hertz: np.interp(hertz, grid[:, 0], peaks.sum(axis=1)))


def periodic(rng: Rng, pitch_hz: FloatArray, *, slope: float) -> FloatArray:
    """Return a tone that follows `pitch_hz`; harmonic n has about n^-slope of the level."""
    orders = np.arange(1, int(np.clip(NYQUIST_HZ / pitch_hz.max(), 1, 200)) + 1)
    partials = orders**-slope * np.exp(
        rng.normal(0, 0.5, len(orders)) + 1j * rng.uniform(0, 2, len(orders))
    )
    cycle = np.fft.irfft(np.r_[0, partials], 8 * CYCLE_SAMPLES)
    phase = np.cumsum(pitch_hz) * (len(cycle) / SAMPLE_RATE)
    return cycle[phase.astype(np.int64) % len(cycle)] / cycle.std()


def _swell(rng: Rng, count: int) -> FloatArray:
    """An envelope that rises and falls once."""
    time = np.linspace(0, 1, count)
    attack, release = log_uniform(rng, 0.01, 0.5), log_uniform(rng, 0.03, 0.8)
    return np.minimum(time / attack, 1) * np.minimum((1 - time) / release, 1) ** 2


def _call(rng: Rng, count: int, pitch_hz: float) -> FloatArray:
    """A voiced syllable: a pitch arch with jitter, breath and formants."""
    time = np.linspace(-1, 1, count)
    octaves = rng.normal(0, 0.15) * time - rng.normal(0.1, 0.2) * time**2
    octaves += log_uniform(rng, 0.005, 0.1) * wander(rng, count, log_uniform(rng, 5, 80))
    tone = periodic(rng, pitch_hz * 2**octaves, slope=rng.uniform(0.3, 1.5))
    return (tone + log_uniform(rng, 0.01, 1) * rng.standard_normal(count)) * _swell(rng, count)


def _repeated(rng: Rng, count: int, period_s: float, make: Callable[[], FloatArray]) -> FloatArray:
    """Place what `make` returns about every `period_s`."""
    track, now, jitter = np.zeros(count), 0, log_uniform(rng, 0.01, 0.8)
    while now < count:
        piece = make()[: count - now]
        track[now : now + len(piece)] += piece * np.exp(rng.normal(0, jitter))
        now += int(period_s * SAMPLE_RATE * np.exp(rng.normal(0, jitter))) + 1
    return track


def _noise(rng: Rng, count: int) -> FloatArray:
    """Wind, water and traffic."""
    swing = np.exp(log_uniform(rng, 0.03, 1) * wander(rng, count, log_uniform(rng, 0.5, 30)))
    return coloured(rng, rng.standard_normal(count), depth_db=8) * swing


def _breaths(rng: Rng, count: int) -> FloatArray:
    """Coughs, scrapes and brush strokes."""
    length_s = log_uniform(rng, 0.08, 1)
    length = int(length_s * SAMPLE_RATE)
    bursts = _repeated(
        rng,
        count,
        length_s * rng.uniform(1, 3),
        lambda: rng.standard_normal(length) * _swell(rng, length),
    )
    return resonant(rng, bursts)


def _calls(rng: Rng, count: int) -> FloatArray:
    """Animals and cries."""
    pitch_hz, length_s = log_uniform(rng, 90, 1200), log_uniform(rng, 0.08, 1.5)

    def make() -> FloatArray:
        length = int(length_s * rng.uniform(0.6, 1.4) * SAMPLE_RATE)
        return _call(rng, length, pitch_hz * 2 ** rng.normal(0, 0.1))

    return resonant(rng, _repeated(rng, count, length_s * rng.uniform(1.2, 3), make))


def _babble(rng: Rng, count: int) -> FloatArray:
    """Something like speech: vowels with three moving formants, between hisses and stops."""
    pitch_hz, size = log_uniform(rng, 85, 260), rng.uniform(0.9, 1.2)
    pieces: list[FloatArray] = []
    breath, slope = log_uniform(rng, 0.003, 0.1), rng.uniform(0.4, 1.2)

    def vowel(source: FloatArray) -> FloatArray:
        formants = size * rng.uniform([280, 900, 2300, 3300], [800, 2300, 3000, 3900])
        grid = np.linspace(0, NYQUIST_HZ, 600)[:, None]
        gain = 1 / np.abs(1 - (grid / formants) ** 2 + 1j * grid * 110 / formants**2).prod(axis=1)
        gain = gain * (1 + (grid[:, 0] / 3000) ** 2) + 0.02
        return filtered(source, lambda hertz: np.interp(hertz, grid[:, 0], gain))

    while sum(map(len, pieces)) < count:
        length = int(rng.uniform(0.08, 0.35) * SAMPLE_RATE)
        glide = np.linspace(0, 1, length)
        pitch = pitch_hz * 2 ** (rng.normal(0, 0.1) + rng.normal(-0.05, 0.12) * glide)
        source = periodic(rng, pitch, slope=slope) + breath * rng.standard_normal(length)
        syllable = vowel(source) * (1 - glide) + vowel(source) * glide
        pieces.append(syllable / syllable.std() * _swell(rng, length) ** 0.5 * rng.uniform(0.4, 1))
        hiss = rng.standard_normal(int(rng.uniform(0.02, 0.12) * SAMPLE_RATE))
        pieces.append(np.diff(hiss) * rng.choice([0, 0, 0.02, 0.1]))
    return np.concatenate(pieces)[:count]


def _whistles(rng: Rng, count: int) -> FloatArray:
    """Birds, sirens and squeaks."""
    rate_hz = log_uniform(rng, 0.5, 25)
    octaves = log_uniform(rng, 0.02, 0.5) * wander(rng, count, rate_hz)
    pitch_hz = np.minimum(log_uniform(rng, 400, 6000) * 2**octaves, 0.9 * NYQUIST_HZ)
    gate = np.clip(2 * wander(rng, count, rate_hz) + rng.uniform(0.5, 3), 0, 1) + 1e-3
    return periodic(rng, pitch_hz, slope=rng.uniform(1, 5)) * gate


def _beeps(rng: Rng, count: int) -> FloatArray:
    """Electronic signals."""
    length_s = log_uniform(rng, 0.04, 0.6)
    length = int(length_s * SAMPLE_RATE)
    beep = periodic(rng, np.full(length, log_uniform(rng, 300, 5000)), slope=rng.uniform(0.7, 4))
    return _repeated(
        rng, count, length_s * rng.uniform(1.3, 4), lambda: beep * np.hanning(length) ** 0.1
    )


def _strike(rng: Rng, ring_s: float) -> FloatArray:
    """One blow on something with a few inharmonic modes."""
    time = np.arange(int(min(5 * ring_s, 2) * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    ratios = np.cumsum(rng.uniform(0.3, 1.5, (rng.integers(3, 14), 1)), axis=0)
    hertz = np.minimum(log_uniform(rng, 80, 3000) * ratios, 0.95 * NYQUIST_HZ).astype(np.float32)
    decays = np.exp(-time * (ratios**0.5 / ring_s).astype(np.float32))
    modes = rng.random(len(hertz)) ** 2 @ (np.sin(2 * np.pi * hertz * time) * decays)
    thud = rng.standard_normal(len(time)) * np.exp(
        -time / min(ring_s, log_uniform(rng, 0.002, 0.1))
    )
    return modes + log_uniform(rng, 0.1, 5) * thud


def _strikes(rng: Rng, count: int) -> FloatArray:
    """Knocks, steps, ticks and bells."""
    ring_s = log_uniform(rng, 0.004, 0.8)
    blows = [_strike(rng, ring_s) for _ in range(rng.integers(1, 4))]
    period_s = max(ring_s, log_uniform(rng, 0.08, 1.5))
    return _repeated(rng, count, period_s, lambda: blows[rng.integers(len(blows))])


def _crackle(rng: Rng, count: int) -> FloatArray:
    """Rain, fire, typing and applause."""
    track = np.zeros(count)
    for _ in range(3):
        clicks = np.zeros(count)
        where = rng.integers(count, size=int(log_uniform(rng, 2, 300) * count / SAMPLE_RATE) + 1)
        clicks[where] = np.exp(rng.normal(0, 1, len(where)))
        track += convolved(clicks, _strike(rng, log_uniform(rng, 0.001, 0.02)))[:count]
    return track


def _machine(rng: Rng, count: int) -> FloatArray:
    """Engines, motors and hum."""
    drift = log_uniform(rng, 0.0005, 0.2) * wander(rng, count, log_uniform(rng, 0.3, 4))
    tone = periodic(rng, log_uniform(rng, 20, 400) * 2**drift, slope=rng.uniform(0.2, 1.5))
    beat = periodic(rng, log_uniform(rng, 3, 60) * 2**drift, slope=2.0)
    hiss = log_uniform(rng, 0.01, 3) * rng.standard_normal(count) * np.exp(rng.random() * beat)
    return coloured(rng, tone + hiss, depth_db=6)


FAMILIES = (
    _noise,
    _breaths,
    _calls,
    _calls,
    _babble,
    _whistles,
    _beeps,
    _strikes,
    _strikes,
    _crackle,
    _machine,
)


def procedural_sound(rng: Rng, seconds: float) -> FloatArray:
    """Return a dry random sound with a peak of 1. Some are two layers deep."""
    count = int(seconds * SAMPLE_RATE)
    track = np.zeros(count)
    for gain in (1.0, log_uniform(rng, 0.03, 1))[: 1 + (rng.random() < 0.4)]:
        layer = coloured(rng, FAMILIES[rng.integers(len(FAMILIES))](rng, count), depth_db=4)
        track += gain * layer / (layer.std() + 1e-12)
    return (track / (np.abs(track).max() + 1e-12)).astype(np.float32)
