"""Finding labelled recordings in class folders, lists of files and tables."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from edgecl.audio.files import FFMPEG_SUFFIXES, READABLE_SUFFIXES, converted_path
from edgecl.datasets.folder_names import UNTAUGHT_FOLDER, folder_label
from edgecl.datasets.labels import clean_label, label_key
from edgecl.datasets.text_table import read_rows
from edgecl.errors import EdgeclError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
# The first name of each that a table has is the one used.
FILE_COLUMNS = ("file", "filename", "file name", "file_name", "path")
LABEL_COLUMNS = ("label", "class", "category")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    label: str


def find_labelled(
    paths: str | Path | Iterable[str | Path], *, label: str | None = None
) -> list[LabelledFile]:
    """Return the recordings in files and folders under `label`, or in class folders and tables.

    Spellings of one label become the first that was met. No file is opened here, and a table
    may name one that is missing, so that whoever reads them can skip it and go on.
    """
    spellings: dict[str, str] = {}
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        for file, name in _labelled_in(path, label):
            found.append(LabelledFile(file, spellings.setdefault(label_key(name), name)))
    return list(dict.fromkeys(found))


def find_audio(path: str | Path) -> list[Path]:
    """Return a file itself, or the audio files at any depth of a folder, in order of name."""
    path = _existing(Path(path))
    files = _audio_below(path, set()) if path.is_dir() else [path]
    if not files:
        raise EdgeclError(f"{str(path)!r} holds no audio files (WAV, FLAC, Ogg, Opus or MP3).")
    return files


def _labelled_in(path: Path, label: str | None) -> Iterable[tuple[Path, str]]:
    suffix = "" if _existing(path).is_dir() else path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        raise EdgeclError(f"{str(path)!r} is a workbook. Save it as 'CSV UTF-8' and give that.")
    if suffix in TABLE_SUFFIXES:
        if label is not None:
            raise EdgeclError(f"{str(path)!r} is a table with its own labels. Leave out --label.")
        return _table_entries(path)
    if label is not None:
        return [(file, clean_label(label)) for file in find_audio(path)]
    if not path.is_dir():
        raise EdgeclError(f"{str(path)!r} needs a name for its sound. Add --label NAME.")
    return _class_folders(path)


def _existing(path: Path) -> Path:
    try:
        path.stat()
    except OSError as error:
        raise EdgeclError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    return path


def _class_folders(root: Path) -> list[tuple[Path, str]]:
    entries = _visible(root)
    classes = {e: _audio_below(e, {root.resolve()}) for e in entries if os.path.isdir(e)}  # noqa: PTH112
    if not any(classes.values()):
        find_audio(root)
        raise EdgeclError(
            f"{str(root)!r} has audio files but no subfolders of them.\n"
            "Add --label NAME if they are one sound, or make a subfolder for each sound."
        )
    if classes.pop(root / UNTAUGHT_FOLDER, None):
        _log.warning("Skipping %r: rename it to teach it.", str(root / UNTAUGHT_FOLDER))
    for entry in entries:
        if classes.get(entry) == []:
            _log.warning("Skipping %r: it holds no audio files.", str(entry))
        elif entry not in classes and is_audio(entry):
            _log.warning("Skipping %r: it is in no sound's subfolder.", str(entry))
    return [
        (file, clean_label(folder_label(folder.name)))
        for folder, files in classes.items()
        for file in files
    ]


def _visible(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        _log.warning("Skipping %r: %s.", str(folder), error.strerror)
        return []
    return [e for e in entries if not e.name.startswith(".") and e.name not in SYSTEM_FOLDERS]


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in READABLE_SUFFIXES | FFMPEG_SUFFIXES


def _audio_below(folder: Path, seen: set[Path]) -> list[Path]:
    if folder.resolve() in seen:  # a link back to a folder already read
        return []
    seen.add(folder.resolve())
    files = []
    entries = _visible(folder)
    names = {entry.name for entry in entries}
    for entry in entries:
        if os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            files += _audio_below(entry, seen)
        elif is_audio(entry) and converted_path(entry).name not in names:
            files.append(entry)
    return files


def _table_entries(table: Path) -> list[tuple[Path, str]]:
    rows = iter(read_rows(table))
    header, file_column, label_column = _find_header(rows, table)
    finder = _FileFinder(table.parent)
    entries = []
    for line, cells in rows:
        place = f"{str(table)!r}, line {line}"
        file, label = (cells[i] if i < len(cells) else "" for i in (file_column, label_column))
        if cells == header:  # tables that were joined end to end
            continue
        if len(cells) > len(header) and label_column == len(header) - 1:
            raise EdgeclError(
                f"{place} has {len(cells)} cells, but the header has {len(header)}.\n"
                "Put quotation marks around a name that contains the separator."
            )
        if not file or not label or "\n" in file + label:
            _log.warning("Skipping %s: it needs one file and one label.", place)
            continue
        try:
            entries.append((finder.find(file), clean_label(label)))
        except EdgeclError as error:
            raise EdgeclError(f"{place}: {error}") from None
    if not entries:
        raise EdgeclError(f"{str(table)!r} has no row with both a file and a label.")
    return entries


def _find_header(rows: Iterator[tuple[int, list[str]]], table: Path) -> tuple[list[str], int, int]:
    """Use up `rows` as far as the header. Return it, and its file and label columns."""
    for line, cells in rows:
        keys = [label_key(cell) for cell in cells]
        file = next((name for name in FILE_COLUMNS if name in keys), None)
        label = next((name for name in LABEL_COLUMNS if name in keys), None)
        if file and label:
            if keys.count(file) + keys.count(label) > 2:
                raise EdgeclError(
                    f"{str(table)!r}, line {line}: two columns are named {file!r} or {label!r}. "
                    "Rename the one that should not be used."
                )
            return cells, keys.index(file), keys.index(label)
    raise EdgeclError(
        f"{str(table)!r} has no header row with the columns 'file' and 'label'.\n"
        "Add one, and separate the columns with commas, semicolons or tabs."
    )


class _FileFinder:
    """Finds the files of a table that was written on Windows or a Mac."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, cell: str) -> Path:
        if os.path.exists(self._root / cell):  # noqa: PTH110 (Path.exists raises on long names)
            return self._root / cell
        written = PureWindowsPath(cell)
        # Of `C:\Users\...`, some tail has been copied along with the table.
        for start in range(len(written.parts)) if written.drive else [0]:
            if found := self._follow(written.parts[start:]):
                return found
        return self._root / written.as_posix()

    def _follow(self, parts: tuple[str, ...]) -> Path | None:
        """Walk down from the root, ignoring letter case wherever that leaves one choice."""
        path = self._root
        for part in parts:
            if os.path.exists(path / part):  # noqa: PTH110
                path /= part
            elif len(matches := self._listing(path).get(label_key(part), [])) == 1:
                path = matches[0]
            else:
                return None
        return path

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for entry in _visible(folder):
                self._listings[folder].setdefault(label_key(entry.name), []).append(entry)
        return self._listings[folder]
