"""Draw the README's picture: `localize --plot` on the demo's scene.

python scripts/readme_picture.py
"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile

import edgecl
from edgecl.api.demo import demo_scene
from edgecl.audio.clock import SAMPLE_RATE

PICTURE = Path(__file__).parents[1] / "docs/localize.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        model, scene = Path(folder, "model.safetensors"), Path(folder, "scene.wav")
        edgecl.demo(model)
        soundfile.write(scene, demo_scene(np.random.default_rng(1)), SAMPLE_RATE, "FLOAT")
        list(edgecl.localize(scene, model=model, format="ambix", plot=PICTURE, view="text"))
