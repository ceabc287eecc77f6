"""Small labelled scenes in the TAU-NIGENS layout: bands of noise arriving as plane waves."""

from pathlib import Path

import numpy as np
import soundfile

RATE, TICK = 24_000, 2_400
BANDS_HZ = {"rumble": (150, 500), "hiss": (6000, 10000), "whistle": (1800, 2200)}
CLASSES = list(BANDS_HZ)
AZIMUTHS = (90, 0, -90)  # one for each class, so that a few steps of training learn them


def band_noise(rng, name, samples):
    hertz = np.fft.rfftfreq(samples, 1 / RATE)
    low, high = BANDS_HZ[name]
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=samples)) * (hertz > low) * (hertz < high))
    return 0.1 * noise / noise.std()


def plane_wave(sound, azimuth_deg, elevation_deg=0.0):
    """AmbiX: W, Y, Z, X."""
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    flat = np.cos(elevation)
    return np.outer(sound, [1, flat * np.sin(azimuth), np.sin(elevation), flat * np.cos(azimuth)])


def scene(rng, ticks=50):
    """Return audio and label rows. The classes sound in turn, for 1.2 s each."""
    audio, rows = 1e-3 * rng.normal(size=(ticks * TICK, 4)), []
    order = rng.permutation(len(CLASSES))
    for turn, start in enumerate(range(2, ticks - 12, 16)):
        index = order[turn % len(order)]
        sound = band_noise(rng, CLASSES[index], 12 * TICK)
        audio[start * TICK :][: len(sound)] += plane_wave(sound, AZIMUTHS[index])
        rows += [(frame, index, 0, AZIMUTHS[index], 0) for frame in range(start, start + 12)]
    return audio.astype(np.float32), rows


def write_rows(path: Path, rows) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def write_scenes(root: Path, ticks=50, **counts) -> Path:
    """Write `train=4`, say, with classes.txt, first.txt (two classes) and clips/."""
    rng = np.random.default_rng(0)
    for split, count in counts.items():
        (root / f"foa_dev/dev-{split}").mkdir(parents=True)
        for number in range(count):
            audio, rows = scene(rng, ticks)
            name = f"dev-{split}/{split}_room{number % 2 + 1}_mix{number}"
            soundfile.write(root / f"foa_dev/{name}.wav", audio, RATE)
            write_rows(root / f"metadata_dev/{name}.csv", rows)
    (root / "classes.txt").write_text("\n".join(CLASSES))
    (root / "first.txt").write_text("\n".join(CLASSES[:2]))
    for name in CLASSES:
        (root / "clips" / name).mkdir(parents=True)
        for number in range(2):
            sound = np.pad(band_noise(rng, name, RATE), TICK)
            soundfile.write(root / "clips" / name / f"{number}.wav", sound, RATE)
    return root
