"""A scenario's audio, and the truth about it."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from edgecl.arrays import FloatArray, IntArray
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES, TICKS_PER_S
from edgecl.audio.files import duration_s, read_mono
from edgecl.datasets.dcase import AUDIO_FOLDER, LABEL_FOLDER, read_classes
from edgecl.datasets.labels import label_key
from edgecl.datasets.recordings import find_audio
from edgecl.errors import EdgeclError
from edgecl.outputs.output import writing
from edgecl.spatial.directions import normalize, to_degrees
from firmware_sim.acoustics import Acoustics
from firmware_sim.scenario import LONGEST_S, Lesson, Playback, Scenario, blaming
from firmware_sim.sounds import SYNTHETIC

ACTIVE_RANGE_DB = 30  # a frame further below a sound's loudest is a pause
ARRAY_FOLDER = "mic_dev"
# Separate streams of random numbers, so that no sound that is played was also taught.
NOISE, SOURCES, LESSONS = range(3)


@dataclass(frozen=True, eq=False)
class Truth:
    """One source: the 100 ms frames in which it sounds, and its direction in each."""

    label: str
    frames: IntArray
    directions: FloatArray

    @property
    def onset_s(self) -> float:
        return int(self.frames[0]) / TICKS_PER_S

    @property
    def offset_s(self) -> float:
        return int(self.frames[-1] + 1) / TICKS_PER_S


@dataclass(frozen=True, eq=False)
class Scene:
    acoustics: Acoustics
    audio: FloatArray  # at 24 kHz, as AmbiX or at each capsule, before any fault
    truths: list[Truth]


def render(scenario: Scenario) -> Scene:
    acoustics = Acoustics(scenario.room, scenario.microphone)
    rng = np.random.default_rng([scenario.seed, NOISE])
    audio, truths = acoustics.noise(round(scenario.seconds * SAMPLE_RATE), rng), []
    for number, source in enumerate(scenario.source, 1):
        rng = np.random.default_rng([scenario.seed, SOURCES, number])
        with blaming(f"source[{number}]"):
            takes = _takes(source, rng, count=1)
            dry = takes[rng.integers(len(takes))]
            if source.seconds:
                dry = np.resize(dry, round(source.seconds * SAMPLE_RATE))
            dry = _at_level(dry, source.level_db)
        first = int(source.at_s * SAMPLE_RATE)
        heard = acoustics.play(dry, source.position_m, source.to_m)[: len(audio) - first]
        audio[first : first + len(heard)] += heard
        power = _frame_power(np.pad(dry, (first % TICK_SAMPLES, 0)))
        path_m = np.linspace(source.position_m, source.to_m or source.position_m, len(power))
        frames = first // TICK_SAMPLES + np.arange(len(power))
        active = power > power.max() / 10 ** (ACTIVE_RANGE_DB / 10)
        active &= frames < scenario.seconds * TICKS_PER_S
        if active.any():
            directions = normalize(path_m[active] - acoustics.centre_m)
            truths.append(Truth(source.name, frames[active], directions))
    return Scene(acoustics, audio, truths)


def examples(lesson: Lesson, number: int, acoustics: Acoustics, *, seed: int) -> list[FloatArray]:
    """Return a lesson's mono recordings: dry, or made by the device if it has a position."""
    rng = np.random.default_rng([seed, LESSONS, number])
    with blaming(f"teach[{number}]"):
        takes = [_at_level(x, lesson.level_db) for x in _takes(lesson, rng, count=lesson.examples)]
    if lesson.position_m is None:
        return takes
    heard = [acoustics.play(take, lesson.position_m) for take in takes]
    return [(take + acoustics.noise(len(take), rng))[:, 0] for take in heard]


def write_dcase(scene: Scene, root: Path, *, name: str, split: str) -> None:
    """Add the scene to a folder in the DCASE layout, and its new classes to `classes.txt`."""
    ambisonic, class_list = scene.acoustics.kind == "ambisonic", root / "classes.txt"
    known = read_classes(class_list) if class_list.is_file() else []
    names: dict[str, str] = {}
    for label in [*known, *(truth.label for truth in scene.truths)]:
        names.setdefault(label_key(label), label)
    rows = sorted(
        (frame, list(names).index(label_key(truth.label)), track, round(azimuth), round(elevation))
        for track, truth in enumerate(scene.truths)
        for frame, azimuth, elevation in zip(
            truth.frames, *to_degrees(truth.directions), strict=True
        )
    )
    sound = root / (AUDIO_FOLDER if ambisonic else ARRAY_FOLDER) / f"dev-{split}" / f"{name}.wav"
    labels = root / LABEL_FOLDER / f"dev-{split}" / f"{name}.csv"
    audio = scene.audio if ambisonic else scene.acoustics.to_channels(scene.audio)
    wav = io.BytesIO()
    soundfile.write(wav, audio, SAMPLE_RATE, "PCM_16", format="WAV")
    with writing(root):
        for path in (sound, labels):
            path.parent.mkdir(parents=True, exist_ok=True)
        sound.write_bytes(wav.getbuffer())
        for path, table in ((labels, rows), (class_list, [[label] for label in names.values()])):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(table)


def _takes(playback: Playback, rng: np.random.Generator, *, count: int) -> list[FloatArray]:
    """Return `count` variations of a synthetic sound, or the recordings in a file or folder."""
    if playback.file is None:
        return [SYNTHETIC[str(playback.sound).lower()](rng) for _ in range(count)]
    paths = find_audio(playback.file)
    if sum(map(duration_s, paths)) > LONGEST_S:
        raise EdgeclError(f"Its `file` holds more than {LONGEST_S} s of audio. Give less.")
    return [read_mono(path) for path in paths]


def _frame_power(samples: FloatArray) -> FloatArray:
    whole = np.pad(samples, (0, -len(samples) % TICK_SAMPLES))
    return (whole.reshape(-1, TICK_SAMPLES) ** 2).mean(axis=1)


def _at_level(samples: FloatArray, level_db: float) -> FloatArray:
    if not samples.any():
        raise EdgeclError("Its `file` is silent. Give a recording of the sound.")
    return samples * 10 ** (level_db / 20) / np.sqrt(_frame_power(samples).max())
