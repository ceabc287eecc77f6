"""Made-up trees laid out as ESC-50 and UrbanSound8K. Each class is a beep of its own pitch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

# As in the real UrbanSound8K, clips differ in rate, channel count and encoding.
FORMATS = (
    (44_100, 2, "PCM_16"),
    (48_000, 1, "PCM_24"),
    (16_000, 1, "FLOAT"),
    (22_050, 2, "PCM_U8"),
)


def write_beep(path: Path, pitch_hz: float, take: int, seconds: float) -> None:
    rate, channels, subtype = FORMATS[take % len(FORMATS)]
    time = np.arange(round(seconds * rate)) / rate
    beep = 0.5 * np.sin(2 * np.pi * pitch_hz * time) * np.hanning(len(time))
    beep += 0.003 * np.random.default_rng([take, round(pitch_hz)]).standard_normal(len(time))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.tile(beep[:, None], channels), rate, subtype)


def urbansound8k_tree(root: Path, folds: Sequence[int] = (1, 2, 10), seconds: float = 0.4) -> Path:
    rows = ["slice_file_name,fsID,start,end,salience,fold,classID,class"]
    for number, pitch_hz in enumerate(np.geomspace(250, 6000, 10)):
        for take, fold in enumerate(folds):
            name = f"{fold}-{number}-0-0.wav"
            write_beep(root / "audio" / f"fold{fold}" / name, pitch_hz, take, seconds)
            rows.append(f"{name},{fold},0.0,{seconds},1,{fold},{number},beep_{number}")
    (root / "metadata").mkdir()
    (root / "metadata" / "UrbanSound8K.csv").write_text("\n".join(rows) + "\n")
    return root


def esc50_tree(root: Path, folds: Sequence[int] = (1, 5), classes: int = 50) -> Path:
    rows = ["filename,fold,target,category,esc10,src_file,take"]
    for number, pitch_hz in enumerate(np.geomspace(250, 6000, classes)):
        for take, fold in enumerate(folds):
            name = f"{fold}-100-A-{number}.wav"
            write_beep(root / "audio" / name, pitch_hz, take, 0.05)
            rows.append(f"{name},{fold},{number},beep_{number},False,100,A")
    (root / "meta").mkdir()
    (root / "meta" / "esc50.csv").write_text("\n".join(rows) + "\n")
    return root
