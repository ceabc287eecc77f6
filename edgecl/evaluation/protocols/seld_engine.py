"""Teaching and streaming through the public API, as a user would. Finished work is reused."""

import csv
import json
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import edgecl
from edgecl.audio.files import AudioFile
from edgecl.datasets.dcase import Labels, Scene, read_labels
from edgecl.datasets.fingerprint import files_fingerprint, fingerprint
from edgecl.datasets.labels import label_key
from edgecl.datasets.recordings import find_labelled
from edgecl.errors import EdgeclError
from edgecl.outputs.dcase import DcaseFile
from edgecl.outputs.output import replacing, write_whole

COLUMNS = "frame,class,track,azimuth,elevation"


def taught(
    clips: Path, stages: Sequence[Sequence[str]], folder: Path, progress: Callable[[str], None]
) -> tuple[list[Path], list[float]]:
    """Teach each stage's classes in turn. Return the model after each, and the CPU seconds."""
    files = find_labelled(clips)
    found = {label_key(file.label) for file in files}
    if missing := [name for names in stages for name in names if label_key(name) not in found]:
        raise EdgeclError(f"{clips} has no recordings of {missing[0]!r}. Add a folder of them.")
    job = fingerprint((_code(), files_fingerprint([file.path for file in files]), stages))
    folder = folder / f"default-{job}"
    models: list[Path] = []
    cpu_s = []
    for index, names in enumerate(stages):
        place = folder / f"stage{index}"
        model, table, record = place / "model.edgecl", place / "clips.csv", place / "cpu_s.json"
        if not record.exists():
            progress(f"Teaching the default engine {len(names)} classes")
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            if models:
                shutil.copyfile(models[-1], model)
            keys = set(map(label_key, names))
            rows = [(f.path.absolute(), f.label) for f in files if label_key(f.label) in keys]
            with table.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("file", "label"), *rows])
            started = time.process_time()
            edgecl.learn_task(table, model=model)
            write_whole(record, f"{time.process_time() - started:.1f}".encode())
        models.append(model)
        cpu_s.append(json.loads(record.read_text()))
    return models, cpu_s


def streamed(
    model: Path,
    scenes: Sequence[Scene],
    classes: Sequence[str],
    folder: Path,
    progress: Callable[[str], None],
) -> Iterator[Labels]:
    """Yield the rows that `edgecl localize --dcase` writes for each scene."""
    audio = files_fingerprint([scene.audio for scene in scenes])
    folder = folder / f"outputs-{fingerprint((_code(), model.read_bytes(), audio, classes))}"
    progress(f"Localizing {len(scenes)} scenes with {model}, into {folder}")
    for scene in scenes:
        path = folder / scene.labels.parent.name / scene.labels.name
        if not path.exists():
            with replacing(path) as partial:
                _localize(model, scene.audio, classes, partial)
        yield read_labels(path, columns=COLUMNS)


def _localize(model: Path, audio: Path, classes: Sequence[str], out: Path) -> None:
    with AudioFile(audio) as file:
        format = file.declared or "ambix"
        localizer = edgecl.Localizer(model, format=format, rate=file.rate, channels=file.channels)
        with DcaseFile(out, classes, localizer.labels) as rows:
            for block in file:
                for step in localizer.steps(block):
                    rows.write(step)
            for step in localizer.last_steps():
                rows.write(step)


@cache
def _code() -> str:
    """Results of another version of edgecl, or of other seed kernels, are not reused."""
    files = sorted(Path(edgecl.__file__).parent.rglob("*.*"))
    return files_fingerprint([path for path in files if "__pycache__" not in path.parts])
