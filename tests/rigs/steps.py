"""Steps from the real reporter, for sounds whose times and directions a test chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.events import Step
from edgecl.runtime.reporter import Reporter, Sighting, level_db
from edgecl.spatial.directions import to_vector

AWKWARD_LABELS = ("a/b", "a#b", "a+b", "a b", "a-b", 'say "hi"', "\x1b[2Jwipe", "..", "犬", "猫")


@dataclass(frozen=True)
class Heard:
    label: str | None
    ticks: range
    azimuth: float | None = None
    elevation: float = 0.0


def steps(sounds: Sequence[Heard], ticks: int, audio: np.ndarray | None = None) -> Iterator[Step]:
    """Yield `ticks` steps and the interruption that ends the stream."""
    reporter, silence = Reporter(), np.zeros(TICK_SAMPLES, np.float32)
    for tick in range(ticks):
        sightings = [
            Sighting(
                key,
                sound.label,
                0.9,
                -30.0,
                None if sound.azimuth is None else to_vector(sound.azimuth, sound.elevation),
            )
            for key, sound in enumerate(sounds)
            if tick in sound.ticks
        ]
        samples = silence if audio is None else audio.reshape(-1, TICK_SAMPLES)[tick]
        yield reporter.tick(sightings, samples, level_db(samples))
    yield reporter.interrupt()


def play(output, sounds: Sequence[Heard], ticks: int, audio: np.ndarray | None = None) -> None:
    for step in steps(sounds, ticks, audio):
        output.write(step)
