"""What `emulated_pi.py` runs on each processor, with the core install alone. Prints JSON.

Emulated arithmetic is over a hundred times slower than the host's, so every input is short, and
the lesson adds a sound to the host's model. A first task's Hebbian pass is run apart.
"""

import json
import platform
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

import edgecl
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.audio.microphone import BEST_RATE
from edgecl.evaluation.protocols.speed import synthetic_scene, teach_synthetic
from edgecl.model.file import SEED, read_model
from edgecl.teaching.kernels import hebbian_pass

RUNNER = Path(__file__).parents[1] / "export" / "run_onnx.py"
MODEL = "model.safetensors"
KNOWN, ADDED = ("doorbell", "knock"), ("alarm",)  # the scene is a doorbell, then an alarm
EXAMPLES, SCENE_S = 2, 2


def main(graphs: Path) -> None:
    scene, results = synthetic_scene(SCENE_S, busy=True), {}
    open_exported = runpy.run_path(str(RUNNER))["Model"]
    for path in sorted(graphs.glob("*.onnx")):
        exported = open_exported(str(path))
        size = SAMPLE_RATE if exported.kind == "clip" else TICK_SAMPLES
        blocks = scene[:SAMPLE_RATE, : exported.channels].reshape(-1, size, exported.channels)
        results[path.name] = np.array(list(exported.run(blocks))).tolist()
    seed, rng = read_model(SEED, examples=False).extractor, np.random.default_rng(0)
    learned = hebbian_pass(seed, [scene[:, 0].copy()], rng, plasticity=True)
    results["Hebbian kernels"] = learned.branches[0][0].kernels.tolist()
    with tempfile.TemporaryDirectory() as folder:
        model, wav = Path(folder, MODEL), Path(folder, "scene.wav")
        shutil.copyfile(graphs / MODEL, model)
        teach_synthetic(model, ADDED, examples=EXAMPLES)
        soundfile.write(wav, soxr.resample(scene, SAMPLE_RATE, BEST_RATE), BEST_RATE)
        events = edgecl.localize(wav, model=model, format="ambix")
        ends = [event.to_dict() for event in events if event.type == "end"]
    print(json.dumps({"machine": platform.machine(), "arrays": results, "events": ends}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
