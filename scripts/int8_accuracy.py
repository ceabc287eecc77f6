"""Compare 8-bit layers with float ones, on ESC-50's last fold and on the test scenes.

    python scripts/int8_accuracy.py --esc50 PATH MODEL --scenes PATH MODEL

Each MODEL has been taught that data's classes. Clips go through the exported files. No track graph
is exported, so for the scenes the engine is given the 8-bit graph here.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import edgecl
from edgecl.audio.blocks import as_ticks
from edgecl.audio.files import read_mono
from edgecl.datasets.clip_sets import ESC50, read_clips
from edgecl.datasets.dcase import Labels, find_scenes, read_classes, read_labels
from edgecl.evaluation.metrics.seld import score, tally
from edgecl.model.file import read_model
from edgecl.runtime.engines import SpatialEngine
from edgecl.runtime.network import scores_graph
from edgecl.runtime.runners import StreamRunner
from edgecl.runtime.session import open_session
from edgecl.spatial.ambisonic import Ambisonic
from edgecl.spatial.mounting import Mounting
from edgecl.teaching.editing import int8_head


def clip_accuracy(root: Path, model: Path, *, int8: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        edgecl.export(path := Path(folder, "clip.onnx"), model=model, int8=int8)
        session, labels = open_session(path), edgecl.info(model).labels
    clips = [clip for clip in read_clips(root, ESC50) if clip.fold == ESC50.folds]
    best = [session.run(None, {"audio": read_mono(clip.path)[None]})[0].argmax() for clip in clips]
    return float(np.mean([labels[x] == clip.label for x, clip in zip(best, clips, strict=True)]))


def scene_f(root: Path, path: Path, *, int8: bool) -> float:
    model, names, tallies = read_model(path), read_classes(root / "classes.txt"), []
    if int8:
        model = replace(model, heads={"track": int8_head(model, "track")})
    graph = scores_graph(model.extractor, "track", model.heads["track"], int8=int8)
    for scene in find_scenes(root, "test"):
        engine = SpatialEngine(model, Ambisonic(), mounting=Mounting())
        engine.runner = StreamRunner(graph)
        ticks = as_ticks(soundfile.read(scene.audio, dtype="float32")[0])
        rows = [
            (frame.index, names.index(str(x.label)), x.id, x.azimuth or 0, x.elevation or 0)
            for step in [*map(engine.tick, ticks), engine.interrupt()]
            for frame in step.frames
            for x in frame.sounds
        ]
        tallies.append(tally(Labels.from_rows(rows), read_labels(scene.labels)))
    return score(tallies).f


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--esc50", type=Path, nargs=2)
    parser.add_argument("--scenes", type=Path, nargs=2)
    given = parser.parse_args()
    for name, measure, paths in (
        ("ESC-50 accuracy", clip_accuracy, given.esc50),
        ("F on the scenes", scene_f, given.scenes),
    ):
        if paths:
            exact, rounded = (measure(paths[0], paths[1], int8=x) for x in (False, True))
            print(f"{name}: {exact:.1%} in float, {rounded:.1%} in 8 bits")
