"""Measure `listen` on the home-stream benchmark, and on audio that holds no taught sound.

    python scripts/false_alarms.py HOME_STREAM.py WORK [--seeds 0 1 2] [--minutes 60]

HOME_STREAM.py is the benchmark's renderer and scorer. Finished steps in WORK are not repeated, so
use a new folder after changing edgecl. Speech needs espeak-ng.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

import edgecl
from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.files import read_mono
from edgecl.outputs.tables import markdown_table
from edgecl.teaching.procedural import filtered

STREAMS = {
    "Default": [],
    "Other classes": ["--classes", "cat,siren,vacuum_cleaner,church_bells,keyboard_typing,rooster"],
    "In mainchurch": ["--room", "mainchurch"],
    "A single class, dog": ["--classes", "dog"],
}
FIGURES = ("recall", "false_per_hour", "reports_per_found")
VOICES = ("en", "en-us+f3", "de+m3", "fr+f2", "es+m5", "en+f5")
WORDS = """please put the kettle on before our guests arrive at seven and remember that yesterday
somebody left a window open while heavy rain was falling across much of northern country"""
MINUTE = 60 * SAMPLE_RATE


class Home:
    """One rendered stream, and the models taught for it."""

    def __init__(self, tool: Path, folder: Path, options: list[str]) -> None:
        self._tool, self.folder = [sys.executable, "-B", str(tool)], folder
        if not (folder / "truth.csv").exists():
            subprocess.run([*self._tool, "render", str(folder), *options], check=True)

    def model(self, *, background: bool = True) -> Path:
        path = self.folder / f"{'with' if background else 'without'}-background.safetensors"
        if not path.exists():
            ignored = self.folder / "background.wav" if background else None
            edgecl.learn_task(self.folder / "teach", background=ignored, model=path)
        return path

    def score(
        self, *, gain: float = 1, rate: int = SAMPLE_RATE, background: bool = True
    ) -> list[float]:
        """Score the stream as a 16-bit microphone with this gain and rate would give it."""
        events = self.folder / f"events-{gain}-{rate}-{background}.jsonl"
        if not events.exists():
            audio = soundfile.read(self.folder / "stream.wav", dtype="float32")[0]
            audio = np.rint(32767 * gain * soxr.resample(audio, SAMPLE_RATE, rate).clip(-1, 1))
            listener = edgecl.Listener(self.model(background=background), rate=rate)
            blocks = np.array_split(audio.astype(np.int16), len(audio) // rate)
            found = [event for block in blocks for event in listener.push(block)]
            events.write_text("\n".join(json.dumps(event.to_dict()) for event in found))
        scored = subprocess.check_output([*self._tool, "score", str(self.folder), str(events)])
        return [json.loads(scored)[name] for name in FIGURES]


def nuisance(kind: str, minutes: int, folder: Path) -> Iterator[FloatArray]:
    """Yield a minute at a time of something that should give no event."""
    rng, time_s = np.random.default_rng(0), np.arange(MINUTE) / SAMPLE_RATE
    hum = sum(np.sin(2 * np.pi * 50 * n * time_s) / n for n in (1, 2, 3, 5, 7))
    for minute in range(minutes):
        noise = rng.standard_normal(MINUTE, np.float32)
        if kind == "speech":
            path = folder / f"speech-{minute}.wav"
            if not path.exists():
                text = ". ".join(" ".join(rng.choice(WORDS.split(), 9)) for _ in range(24))
                voice = VOICES[minute % len(VOICES)]
                subprocess.run(["espeak-ng", "-v", voice, "-w", str(path), text], check=True)
            yield 0.3 * np.resize(read_mono(path), MINUTE) + 3e-4 * noise
        elif kind == "pink":
            yield 0.5 * filtered(noise, lambda hertz: np.maximum(hertz, 20) ** -0.5)
        else:
            yield {"silence": 0 * noise, "hum": 0.03 * hum + 1e-4 * noise, "white": 0.03 * noise}[
                kind
            ]


def nuisance_events(model: Path, kind: str, minutes: int, folder: Path) -> int:
    listener = edgecl.Listener(model, rate=SAMPLE_RATE)
    blocks = nuisance(kind, minutes, folder)
    return sum(event.type == "start" for block in blocks for event in listener.push(block))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tool", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--minutes", type=int, default=60)
    given = parser.parse_args()
    homes = {
        name: [
            Home(
                given.tool,
                given.work / f"{index}-{seed}",
                [*options, f"--seed={seed}", f"--minutes={given.minutes}"],
            )
            for seed in given.seeds
        ]
        for index, (name, options) in enumerate(STREAMS.items())
    }
    scores = {name: [home.score() for home in group] for name, group in homes.items()}
    scores["20 dB quieter"] = [home.score(gain=0.1) for home in homes["Default"]]
    scores["Through a 16 kHz microphone"] = [home.score(rate=16_000) for home in homes["Default"]]
    scores["No background taught"] = [home.score(background=False) for home in homes["Default"]]
    rows = [
        [
            name,
            *(
                f"{np.mean(x):.{digits}f} ({', '.join(f'{v:.{digits}f}' for v in x)})"
                for x, digits in zip(np.transpose(figures), (2, 1, 2), strict=True)
            ),
        ]
        for name, figures in scores.items()
    ]
    header = ["Stream", "Recall", "False events an hour", "Reports per sound found"]
    print(markdown_table("Mean (and each seed):", header, rows), end="\n\n", flush=True)
    kinds, first = ("silence", "hum", "white", "pink", "speech"), homes["Default"][0]
    rows = [
        [
            name,
            *(
                str(
                    nuisance_events(
                        first.model(background=background), kind, given.minutes, given.work
                    )
                )
                for kind in kinds
            ),
        ]
        for name, background in (("Taught", True), ("Not taught", False))
    ]
    title = f"Events in {given.minutes} minutes, with the first seed's six classes:"
    print(markdown_table(title, ["Background", *kinds], rows))


if __name__ == "__main__":
    main()
