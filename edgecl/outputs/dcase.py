"""Frames as a DCASE label file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from edgecl.datasets.labels import label_key, printable
from edgecl.errors import EdgeclError
from edgecl.outputs.output import Output, warn, writing
from edgecl.runtime.events import Step


class DcaseFile(Output):
    """Writes `frame,class,track,azimuth,elevation` rows as frames become final.

    `classes` are the names in index order, and `labels` are the model's. The track is the
    event's id. An elevation that the microphone cannot know is written as 0.
    """

    def __init__(self, path: Path, classes: Sequence[str], labels: Sequence[str]) -> None:
        self._path = path
        self._indices = {label_key(name): index for index, name in enumerate(classes)}
        if not any(label_key(label) in self._indices for label in labels):
            raise EdgeclError(
                f"None of the model's sounds ({printable(', '.join(labels)) or 'it has none'}) is "
                f"in the class list ({printable(', '.join(classes))}), so no row could be written."
                "\nGive --classes a file with the names that `edgecl info` shows."
            )
        self.set_labels(labels)

    def __enter__(self) -> Self:
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("w", encoding="ascii")
        return self

    def set_labels(self, labels: Sequence[str]) -> None:
        if missing := [label for label in labels if label_key(label) not in self._indices]:
            warn(f"not in the class list, so left out of {self._path}: {', '.join(missing)}")

    def write(self, step: Step) -> None:
        rows = [
            f"{frame.index},{index},{sound.id},"
            f"{round(sound.azimuth or 0)},{round(sound.elevation or 0)}\n"
            for frame in step.frames
            for sound in frame.sounds
            if (index := self._indices.get(label_key(sound.label or ""))) is not None
        ]
        if rows:
            with writing(self._path):
                self._file.writelines(rows)
                self._file.flush()

    def close(self) -> None:
        with writing(self._path):
            self._file.close()
