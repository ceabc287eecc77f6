"""What microphones hear from a direction, worked out without the product's code."""

import numpy as np

RATE = 24_000
# From the makers' drawings: the channels sent, the raw ones among them, and their places in mm.
ARRAYS = {
    "respeaker-usb": (6, [1, 2, 3, 4], [(-32, 0), (0, -32), (32, 0), (0, 32)]),
    "respeaker-hat": (4, [0, 1, 2, 3], [(-40.5, 0), (0, 40.5), (40.5, 0), (0, -40.5)]),
    "xvf3800": (6, [2, 3, 4, 5], [(33, -33), (33, 33), (-33, 33), (-33, -33)]),
    "uma-8": (8, range(7), [(0, 0), (0, 43), (37, 21), (37, -21), (0, -43), (-37, -21), (-37, 21)]),
}
TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / 3**0.5


def unit(azimuth_deg, elevation_deg=0):
    a, e = np.radians([azimuth_deg, elevation_deg])
    return np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])


def at_positions(signal, direction, positions_mm):
    """A plane wave reaches the microphones that are nearer its source earlier."""
    early_s = np.asarray(positions_mm) @ direction / 343_000
    shift = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(len(signal), 1 / RATE), early_s))
    return np.fft.irfft(np.fft.rfft(signal)[:, None] * shift, len(signal), axis=0)


def plane_wave(signal, direction, microphone):
    """Return all channels of `microphone`: the name of a format, or positions in mm."""
    if not isinstance(microphone, str):
        return at_positions(signal, direction, microphone)
    if microphone == "a-format":  # cardioids 12 mm from the centre
        return at_positions(signal, direction, 12 * TETRAHEDRON) * (1 + TETRAHEDRON @ direction) / 2
    if microphone in ARRAYS:
        channels, raw, places = ARRAYS[microphone]
        sent = np.zeros((len(signal), channels))
        sent[:, raw] = at_positions(signal, direction, [(x, y, 0) for x, y in places])
        return sent
    x, y, z = direction
    gains = {"ambix": [1, y, z, x], "fuma": [0.5**0.5, x, y, z], "n3d": [3**-0.5, y, z, x]}
    return np.outer(signal, gains[microphone])


def claps(microphone, directions, *, seed=0):
    """One clap a second, each with a tail of echoes from all round, over faint hiss."""
    rng = np.random.default_rng(seed)
    time_s = np.arange(RATE) / RATE - 0.3

    def burst(start_s, decay_s):
        age_s = time_s - start_s
        return rng.normal(size=RATE) * np.exp(-np.abs(age_s) / decay_s) * (age_s >= 0)

    seconds = []
    for direction in directions:
        second = plane_wave(0.2 * burst(0, 0.003), direction, microphone)
        for _ in range(6):
            echo = unit(rng.uniform(0, 360), rng.uniform(-60, 60))
            second += plane_wave(0.015 * burst(rng.uniform(0.003, 0.02), 0.07), echo, microphone)
        seconds.append(second + rng.normal(0, 2e-4, second.shape))
    return np.concatenate(seconds)
