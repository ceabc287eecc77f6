"""Takes the device through a scenario: lessons, stretches of listening, and faults."""

import csv
import shutil
import tempfile
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

import edgecl
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.microphone import RETRY_S
from firmware_sim import device
from firmware_sim.device import Listening, Span
from firmware_sim.scenario import Scenario, blaming
from firmware_sim.scene import Scene, examples


@dataclass(frozen=True)
class Teaching:
    """One task. If the power was cut, `model_survived` says whether the file is as it was."""

    at_s: float
    labels: list[str]
    board_s: float | None = None
    memory_mb: float | None = None
    model_survived: bool | None = None


@dataclass(frozen=True)
class Run:
    teachings: list[Teaching]
    listenings: list[Listening]
    outages: list[Span]


def simulate(scenario: Scenario, scene: Scene) -> Run:
    """The scenario's clock stands still during a lesson, and listening starts afresh after it."""
    run = Run([], [], _outages(scenario))
    starts_s = sorted({0.0, *(lesson.at_s for lesson in scenario.teach)})
    with tempfile.TemporaryDirectory(prefix="edgecl-sim-") as folder:
        model, wav = Path(folder, "model.safetensors"), Path(folder, "input.wav")
        if scenario.model:
            shutil.copyfile(scenario.model, model)
        _record(scenario, scene, wav)
        for span_s in zip(starts_s, [*starts_s[1:], scenario.seconds], strict=True):
            if any(lesson.at_s == span_s[0] for lesson in scenario.teach):
                run.teachings.append(_teach(scenario, scene, span_s[0], model))
            if run.teachings and run.teachings[-1].model_survived is False:
                break
            with blaming("model"):
                if model.exists() and edgecl.info(model).labels:
                    listening = device.in_process(
                        device.listen,
                        wav,
                        span_s,
                        run.outages,
                        model=model,
                        format=scenario.microphone.format,
                        board=scenario.board,
                    )
                    run.listenings.append(listening)
    return run


def _outages(scenario: Scenario) -> list[Span]:
    """Return when no audio arrives. A replugged microphone is found at the next retry."""
    return [
        (fault.at_s, fault.at_s + fault.seconds + (RETRY_S if fault.kind == "unplug" else 0))
        for fault in scenario.fault
        if fault.kind != "clipping"
    ]


def _record(scenario: Scenario, scene: Scene, wav: Path) -> None:
    """Write what the microphone's converter delivers."""
    rate = scenario.microphone.rate
    audio = soxr.resample(scene.acoustics.to_channels(scene.audio), SAMPLE_RATE, rate)
    for fault in scenario.fault:
        if fault.kind == "clipping":
            first, last = round(fault.at_s * rate), round((fault.at_s + fault.seconds) * rate)
            audio[first:last] *= 10 ** (fault.gain_db / 20)
    soundfile.write(wav, np.clip(audio, -1, 1, out=audio), rate, "PCM_24", format="RF64")


def _teach(scenario: Scenario, scene: Scene, at_s: float, model: Path) -> Teaching:
    lessons = {n: lesson for n, lesson in enumerate(scenario.teach, 1) if lesson.at_s == at_s}
    folder = Path(tempfile.mkdtemp(dir=model.parent))
    table, background, rows = folder / "task.csv", folder / "background", []
    for number, lesson in lessons.items():
        for index, samples in enumerate(
            examples(lesson, number, scene.acoustics, seed=scenario.seed)
        ):
            path = (background if lesson.background else folder) / f"{number}-{index}.wav"
            path.parent.mkdir(exist_ok=True)
            soundfile.write(path, samples, SAMPLE_RATE, "FLOAT")
            rows += [] if lesson.background else [(path.name, lesson.name)]
    with table.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file", "label"), *rows])
    labels = list(dict.fromkeys(label for _, label in rows))
    power_cut = any(fault.kind == "power-cut" and fault.at_s == at_s for fault in scenario.fault)
    before = _contents(model)
    try:
        with blaming(f"teach[{min(lessons)}]"):
            cpu_s, memory_mb = device.in_process(
                device.teach,
                table if rows else None,
                background if background.exists() else None,
                model=model,
                power_cut=power_cut,
            )
    except BrokenProcessPool:
        if not power_cut:
            raise
        return Teaching(at_s, labels, model_survived=_contents(model) == before)
    return Teaching(at_s, labels, round(cpu_s * scenario.board.slowdown, 1), round(memory_mb))


def _contents(model: Path) -> bytes | None:
    return model.read_bytes() if model.exists() else None
