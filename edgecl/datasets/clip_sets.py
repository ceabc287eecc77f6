"""ESC-50 and UrbanSound8K, in the layouts in which they are published."""

from dataclasses import dataclass
from pathlib import Path

from edgecl.datasets.labels import clean_label, printable
from edgecl.datasets.text_table import read_rows
from edgecl.errors import EdgeclError


@dataclass(frozen=True)
class Clip:
    path: Path
    label: str
    fold: int


@dataclass(frozen=True)
class ClipSet:
    """Where a data set keeps its table and its audio."""

    name: str
    table: str
    file_column: str
    label_column: str
    audio_folder: str  # may name the clip's {fold}
    folds: int


ESC50 = ClipSet("ESC-50", "meta/esc50.csv", "filename", "category", "audio", folds=5)
URBANSOUND8K = ClipSet(
    "UrbanSound8K",
    "metadata/UrbanSound8K.csv",
    "slice_file_name",
    "class",
    "audio/fold{fold}",
    folds=10,
)


def read_clips(root: Path, clip_set: ClipSet) -> list[Clip]:
    """Return the clips that the data set's table lists, in order of path. All must exist."""
    table = root / clip_set.table
    if not table.is_file():
        raise EdgeclError(
            f"There is no {table}.\nGive the folder into which {clip_set.name} was unpacked: "
            f"it holds {clip_set.table} and audio/."
        )
    restore = f"Restore the table from the {clip_set.name} download."
    rows = read_rows(table)
    header = rows[0][1] if rows else []
    needed = (clip_set.file_column, "fold", clip_set.label_column)
    if len(rows) < 2 or not set(needed) <= set(header):
        raise EdgeclError(
            f"{table} needs a header with {', '.join(needed)}, and a row for each clip.\n{restore}"
        )
    folds = {str(fold): fold for fold in range(1, clip_set.folds + 1)}
    clips: dict[Path, Clip] = {}
    for line, cells in rows[1:]:
        row = dict(zip(header, cells, strict=False))
        name, fold, label = (row.get(column, "") for column in needed)
        if not name or not label or fold not in folds:
            raise EdgeclError(
                f"{table}, line {line}: found '{printable(','.join(cells))}', but a row needs a "
                f"file, a class and a fold from 1 to {clip_set.folds}.\n{restore}"
            )
        path = root / clip_set.audio_folder.format(fold=fold) / name
        if path in clips:
            raise EdgeclError(f"{table}, line {line}: {printable(name)} is repeated.\n{restore}")
        if not path.is_file():
            raise EdgeclError(
                f"{table}, line {line}: there is no {printable(str(path))}.\n"
                f"Unpack all of {clip_set.name}; a score on part of it is not comparable."
            )
        clips[path] = Clip(path, clean_label(label), folds[fold])
    return [clips[path] for path in sorted(clips)]
