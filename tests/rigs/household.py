"""Recordings of the demonstration's sounds, none of which `taught_model` has heard."""

import numpy as np
import soundfile

from edgecl.teaching.demo_sounds import SOUNDS
from tests.rigs.sound_fields import RATE, plane_wave, unit

HISS = 1e-3
SLOT = 3 * RATE  # each sound of a sequence has this long
LEAD = RATE // 2  # and begins this far into it


def examples(name, count=3, *, seed=1):
    rng = np.random.default_rng(seed)
    return [SOUNDS[name](rng) for _ in range(count)]


def slot(name, *, seed=2):
    sound = 0.3 * examples(name, 1, seed=seed)[0]
    return np.pad(sound, (LEAD, SLOT - LEAD - len(sound)))


def hissing(samples):
    return (samples + np.random.default_rng(0).normal(0, HISS, samples.shape)).astype(np.float32)


def sequence(*names):
    """The sounds one after another, in mono."""
    return hissing(np.concatenate([slot(name, seed=2 + n) for n, name in enumerate(names)]))


def placed(name, azimuth_deg, elevation_deg=0, microphone="ambix"):
    return plane_wave(slot(name), unit(azimuth_deg, elevation_deg), microphone)


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, subtype="FLOAT")
    return path


def write_examples(folder, name, count=3):
    return [write(folder / f"{n}.wav", x) for n, x in enumerate(examples(name, count))]
