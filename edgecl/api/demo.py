"""The whole job on synthetic sounds: teach two, add a third, and find them in a scene."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgecl.api.learn import learn_task
from edgecl.api.streams import Localizer
from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.errors import EdgeclError
from edgecl.outputs.guide import Guide
from edgecl.runtime.events import Event
from edgecl.spatial.directions import to_vector
from edgecl.teaching.demo_sounds import SOUNDS
from edgecl.teaching.procedural import Rng, convolved
from edgecl.teaching.rooms import Room

TASKS = (("doorbell", "bark"), ("alarm",))
EXAMPLES = 5
SCENE_S = 16
ROOM = Room(reverberation_s=0.3, direct_db=6, narrowband=False)
SOUND_LEVEL, NOISE_LEVEL = 0.05, 0.002


@dataclass(frozen=True)
class Played:
    label: str
    onset: float
    azimuth: float
    elevation: float


SCRIPT = (
    Played("doorbell", 1.0, 40, 0),
    Played("bark", 4.0, -100, -15),
    Played("drill", 7.5, 150, 10),  # never taught
    Played("alarm", 11.5, 90, 30),
    Played("bark", 11.8, -30, 0),  # at the same time
)


@dataclass(frozen=True)
class Demonstration:
    taught: tuple[str, ...]
    played: tuple[Played, ...]
    found: tuple[Event, ...]  # `end` events, in order of onset


def demo(model: str | Path | None = None, *, guide: Guide | None = None) -> Demonstration:
    """Run the demonstration. Its model is thrown away, unless `model` names a new file for it."""
    if model is not None and Path(model).exists():
        raise EdgeclError(f"{str(model)!r} exists. The demo needs a new name, or no --model.")
    guide, rng = guide or Guide(), np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        path = model or Path(folder, "demo.safetensors")
        for labels in TASKS:
            guide.say(f"Teaching {' and '.join(labels)}, from {EXAMPLES} mono examples each.")
            lesson = {label: [SOUNDS[label](rng) for _ in range(EXAMPLES)] for label in labels}
            learn_task(lesson, model=path, rate=SAMPLE_RATE)
        guide.say(f"Streaming {SCENE_S} s of a simulated room through an ambisonic microphone.")
        localizer = Localizer(path, format="ambix", rate=SAMPLE_RATE, channels=4)
        blocks = demo_scene(rng).reshape(-1, TICK_SAMPLES, 4)
        events = [event for block in blocks for event in localizer.push(block)] + localizer.close()
    ends = sorted((x for x in events if x.type == "end"), key=lambda event: event.onset or 0)
    return Demonstration(localizer.labels, SCRIPT, tuple(ends))


def demo_scene(rng: Rng) -> FloatArray:
    """Return the script as AmbiX, shape (samples, 4)."""
    scene = NOISE_LEVEL * ROOM.noise(rng, 4, SCENE_S * SAMPLE_RATE)
    for played in SCRIPT:
        response = ROOM.response(rng, to_vector(played.azimuth, played.elevation), 4)
        wet = convolved(SOUNDS[played.label](rng), response)
        scene[:, round(played.onset * SAMPLE_RATE) :][:, : wet.shape[1]] += (
            SOUND_LEVEL * wet / wet[0].std()
        )
    return np.ascontiguousarray(scene.T)
