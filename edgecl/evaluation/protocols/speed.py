"""How fast this machine runs edgecl, on synthetic audio, in CPU time."""

import re
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soxr

import edgecl
from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE, TICKS_PER_S
from edgecl.audio.microphone import BEST_RATE
from edgecl.model.store import ModelStore
from edgecl.spatial.directions import to_vector
from edgecl.teaching.demo_sounds import SOUNDS

CLIP_S, SCENE_S = 5, 20
EXAMPLES = 5
HISS = 10 ** (-70 / 20)
SOURCE_PEAK = 0.1
SOURCE_PERIOD_S = 1  # sounds last longer than this, so one or two are always under way

Work = Callable[[], object]


@dataclass(frozen=True)
class Speed:
    """`cpu_share` is of one core, for a 48 kHz microphone, without the cost of capturing."""

    classes: int
    teach_s_per_class: float | None
    classify_ms: float
    cpu_share: dict[str, float]
    peak_memory_mb: float

    def as_text(self) -> str:
        rows = {f"classify a {CLIP_S} s clip": f"{self.classify_ms:.2f} ms"}
        rows |= {name: f"{share:.2%} of a core" for name, share in self.cpu_share.items()}
        if self.teach_s_per_class is not None:
            rows[f"teach a class from {EXAMPLES} examples"] = f"{self.teach_s_per_class:.1f} s"
        rows["peak memory of this benchmark"] = f"{self.peak_memory_mb:.0f} MB"
        title = f"CPU time on this machine, with {self.classes} classes and synthetic audio:"
        return "\n".join([title, *(f"  {name:32}{value}" for name, value in rows.items())])


def measure_speed(model: Path | None = None, *, rounds: int = 5) -> Speed:
    """Time `model`, or else a throwaway one taught the synthetic sounds."""
    with tempfile.TemporaryDirectory() as folder:
        teach_s = None
        if model is None:
            model, before = Path(folder, "model.safetensors"), time.process_time()
            teach_synthetic(model)
            teach_s = (time.process_time() - before) / len(SOUNDS)
        classes = len(ModelStore(model).read_taught().labels)
        busy = synthetic_scene(SCENE_S, busy=True)
        clip = np.ascontiguousarray(busy[: CLIP_S * SAMPLE_RATE, 0])
        works: dict[str, Work] = {}
        for room, scene in (("busy", busy), ("quiet", synthetic_scene(SCENE_S, busy=False))):
            audio = soxr.resample(scene, SAMPLE_RATE, BEST_RATE)
            listener = edgecl.Listener(model, rate=BEST_RATE, channels=1)
            localizer = edgecl.Localizer(model, format="ambix", rate=BEST_RATE, channels=4)
            works[f"listen, {room} room"] = streaming(listener.push, audio[:, :1], BEST_RATE)
            works[f"localize, {room} room"] = streaming(localizer.push, audio, BEST_RATE)
        shares = {name: cpu_s / SCENE_S for name, cpu_s in race(works, rounds=rounds).items()}
        classify = partial(edgecl.classify, clip, model=model, rate=SAMPLE_RATE)
        clip_s = race({"clip": classify}, rounds=10 * rounds)["clip"]
    return Speed(classes, teach_s, 1000 * clip_s, shares, peak_memory_mb())


def teach_synthetic(
    model: Path, labels: tuple[str, ...] = tuple(SOUNDS), *, examples: int = EXAMPLES
) -> None:
    rng = np.random.default_rng(0)
    lesson = {label: [SOUNDS[label](rng) for _ in range(examples)] for label in labels}
    edgecl.learn_task(lesson, model=model, rate=SAMPLE_RATE)


def synthetic_scene(seconds: int, *, busy: bool) -> FloatArray:
    """Return AmbiX at 24 kHz: hiss and, if `busy`, overlapping plane waves from all round."""
    rng, makers = np.random.default_rng(1), list(SOUNDS.values())
    scene = HISS * rng.standard_normal((seconds * SAMPLE_RATE, 4), np.float32)
    for index, first in enumerate(range(0, len(scene) * busy, SOURCE_PERIOD_S * SAMPLE_RATE)):
        sound = makers[index % len(makers)](rng)[: len(scene) - first]
        x, y, z = to_vector(rng.uniform(-180, 180), rng.uniform(-30, 30))
        gains = SOURCE_PEAK / np.abs(sound).max() * np.array([1, y, z, x])
        scene[first : first + len(sound)] += np.outer(sound, gains)
    return scene


def streaming(push: Callable[[FloatArray], object], audio: FloatArray, rate: int) -> Work:
    """Return the work of pushing `audio` 100 ms at a time, as a live input does."""
    size = rate // TICKS_PER_S
    blocks = [audio[first : first + size].copy() for first in range(0, len(audio) - size + 1, size)]
    return lambda: [push(block) for block in blocks]


def race(
    works: Mapping[str, Work], *, rounds: int, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Return each work's median seconds, after a warm-up. They take turns, so noise hits all."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + rounds):
        for name, work in works.items():
            before = clock()
            work()
            seconds[name].append(clock() - before)
    return {name: statistics.median(values[1:]) for name, values in seconds.items()}


def peak_memory_mb(pid: int | str = "self") -> float:
    """Return the most memory that a process has had resident. Only Linux tells of others."""
    with suppress(OSError):  # Linux's getrusage would count the parent's peak from before exec
        status = Path(f"/proc/{pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # macOS counts bytes
