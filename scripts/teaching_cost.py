"""Measure the time, memory and file size of teaching, as a model grows.

    python scripts/teaching_cost.py WORK [--esc50 PATH] [--classes 200] [--rounds 1000]

Each option adds its own table. With ESC-50: five tasks of folds 1 to 4, their accuracy on fold 5,
and the cost of one more class. The others use procedural sounds, and resume if WORK is kept.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

import edgecl
from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.datasets.clip_sets import ESC50, Clip, read_clips
from edgecl.outputs.tables import markdown_table
from edgecl.teaching.procedural import procedural_sound

TASK_EDGES = (0, 30, 35, 40, 45, 50)
CLIPS_IN_40_S = 8
HEADER = ["Work", "Wall time (s)", "Peak memory (MB)", "Model (MB)"]


def command(model: Path, *arguments: str | Path) -> tuple[float, float, float]:
    """Run edgecl, and return its seconds, its peak memory and then the model's size."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "edgecl", *arguments, "--model", model]
    child = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"error: this failed: {line}")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, model.stat().st_size / 1e6


def cells(name: str, figures: Sequence[float]) -> list[str]:
    return [name, f"{figures[0]:.1f}", f"{figures[1]:.0f}", f"{figures[2]:.0f}"]


def teach(model: Path, clips: Sequence[Clip]) -> tuple[float, float, float]:
    table = model.with_suffix(".csv")
    with table.open("w", newline="") as file:
        rows = [(clip.path.absolute(), clip.label) for clip in clips]
        csv.writer(file).writerows([("file", "label"), *rows])
    return command(model, "learn-task", table)


def esc50(root: Path, work: Path) -> str:
    clips = read_clips(root, ESC50)
    names, train = sorted({clip.label for clip in clips}), [x for x in clips if x.fold < 5]
    whole, small, large = (work / f"{name}.safetensors" for name in ("esc50", "small", "large"))
    for model in (whole, small):
        model.unlink(missing_ok=True)
    costs = np.array(
        [teach(whole, [x for x in train if x.label in names[a:b]]) for a, b in pairwise(TASK_EDGES)]
    )
    rows = [cells("1,600 clips, as five tasks", [costs[:, 0].sum(), *costs[:, 1:].max(axis=0)])]
    first, last = (
        [x for x in train if x.label == name][:CLIPS_IN_40_S] for name in (names[0], names[-1])
    )
    rows.append(cells("40 s, as the first class", teach(small, first)))
    rows.append(cells("40 s, as the 2nd class", teach(small, last)))
    shutil.copyfile(whole, large)
    rows.append(cells("Forgetting one of 50 classes", command(large, "forget", names[-1])))
    rows.append(cells("40 s, as the 50th class", teach(large, last)))
    test = [clip for clip in clips if clip.fold == 5]
    results = edgecl.classify([clip.path for clip in test], model=whole)
    right = np.mean(
        [result.label == clip.label for result, clip in zip(results, test, strict=True)]
    )
    return markdown_table(f"ESC-50. Accuracy on fold 5: {right:.1%}.", HEADER, rows)


def example(number: int, take: int) -> FloatArray:
    """Return procedural sound `number`, in fresh noise for each take."""
    sound = np.pad(procedural_sound(np.random.default_rng([7, number]), 0.6), 4800)
    return 0.3 * sound + np.random.default_rng([number, take]).normal(0, 0.003, len(sound))


def recognised(model: Path) -> str:
    labels = edgecl.info(model).labels
    results = edgecl.classify(
        [example(int(x), 10**6) for x in labels], model=model, rate=SAMPLE_RATE
    )
    right = sum(result.label == label for result, label in zip(results, labels, strict=True))
    return f"{right} of {len(labels)} recognised in new noise"


def learn(model: Path, numbers: Sequence[int], takes: Sequence[int]) -> float:
    started = time.perf_counter()
    lesson = {str(number): [example(number, take) for take in takes] for number in numbers}
    edgecl.learn_task(lesson, model=model, rate=SAMPLE_RATE)
    return time.perf_counter() - started


def many_classes(classes: int, work: Path) -> str:
    model = work / "classes.safetensors"
    model.unlink(missing_ok=True)
    all_s, last_s = (
        learn(model, range(classes - 1), range(3)),
        learn(model, [classes - 1], range(3)),
    )
    return (
        f"{classes} classes of three short examples: {all_s:.0f} s for all but one, {last_s:.1f} s "
        f"for the last, {model.stat().st_size / 1e6:.0f} MB; {recognised(model)}."
    )


def many_rounds(rounds: int, work: Path) -> str:
    model, log = work / "rounds.safetensors", work / "rounds.jsonl"
    done = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    for turn in range(len(done), rounds):
        done.append([learn(model, [turn % 3], [turn]), model.stat().st_size / 1e6])
        with log.open("a") as file:
            print(json.dumps(done[-1]), file=file)
    marks = [x for x in (10, 100, 300, 1000) if x < rounds] + [rounds]
    rows = [
        [str(x), f"{np.median([s for s, _ in done[:x][-9:]]):.1f}", f"{done[x - 1][1]:.1f}"]
        for x in marks
    ]
    title = f"One example a round, of three classes in turn; {recognised(model)}."
    return markdown_table(title, ["Round", "Wall time (s)", "Model (MB)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--esc50", type=Path)
    parser.add_argument("--classes", type=int)
    parser.add_argument("--rounds", type=int)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if given.esc50:
        print(esc50(given.esc50, given.work), end="\n\n", flush=True)
    if given.classes:
        print(many_classes(given.classes, given.work), end="\n\n", flush=True)
    if given.rounds:
        print(many_rounds(given.rounds, given.work))


if __name__ == "__main__":
    main()
