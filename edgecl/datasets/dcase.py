"""The files of the DCASE localization task: class lists, label files and folders of scenes."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from operator import not_
from pathlib import Path
from statistics import mode

import numpy as np

from edgecl.arrays import BoolArray, FloatArray, IntArray
from edgecl.datasets.labels import clean_label, label_key
from edgecl.datasets.text_table import read_rows
from edgecl.errors import EdgeclError
from edgecl.spatial.directions import normalize, to_vector

AUDIO_FOLDER, LABEL_FOLDER = "foa_dev", "metadata_dev"
AUDIO_SUFFIXES = (".wav", ".flac")
POLAR = ("frame", "class", "track", "azimuth", "elevation")
CARTESIAN = ("frame", "class", "track", "x", "y", "z")
# What a word in a column's heading may say instead.
SYNONYMS = {"source": "track", "az": "azimuth", "azi": "azimuth", "el": "elevation"}
SYNONYMS |= {"ele": "elevation", "elev": "elevation", "dist": "distance"}
NAME_HEADINGS = ("name", "names", "label", "labels", "category", "class", "classes")
INDEX_HEADINGS = ("index", "idx", "id", "number", "target", "#")
FEWEST_COLUMNS = 4  # frame, class and two angles
TITLE_ROWS = 6  # a class list's header is among its first few rows
LARGEST_INDEX = 2**31 - 1
LONGEST_AXIS = 2.0  # networks put out vectors of about unit length; anything longer is in degrees
NEAREST_CM = 10  # a sixth column that never falls below this holds centimetres
FARTHEST_M = 10  # a fifth column that passes this does not hold metres
SPARE_TRACKS = 10  # track ids count up from about zero, with few gaps; azimuths do not


@dataclass(frozen=True)
class Labels:
    """One row for each sound in each 100 ms frame. `directions` are unit vectors, shape (n, 3)."""

    frames: IntArray
    classes: IntArray
    tracks: IntArray
    directions: FloatArray

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[float]]) -> Labels:
        """Build labels from rows of frame, class, track, azimuth and elevation."""
        table = np.array(list(rows), float).reshape(-1, len(POLAR))
        frames, classes, tracks = table[:, :3].astype(np.int64).T
        return cls(frames, classes, tracks, to_vector(table[:, 3], table[:, 4]))


@dataclass(frozen=True)
class Scene:
    audio: Path
    labels: Path


def read_classes(path: str | Path) -> list[str]:
    """Read class names in index order: one a line, alone, after its index or under a heading."""
    names: dict[str, str] = {}
    for index, (line, cells) in enumerate(_class_rows(path)):
        where = f"{path}, line {line}"
        if [_number(cell) for cell in cells[:-1]] not in ([], [index]) or not cells[-1]:
            raise EdgeclError(
                f"{where} holds {cells!r}, but class {index} is due.\nList one name a line, alone "
                "or after its index from 0, and put a name that holds a comma in double quotes."
            )
        name = clean_label(cells[-1])
        if label_key(name) in names:
            raise EdgeclError(f"{where} repeats the class {name!r}. List each class once.")
        names[label_key(name)] = name
    if not names:
        raise EdgeclError(f"{path} names no classes. List one name a line, in index order.")
    return list(names.values())


def read_labels(
    path: str | Path, *, columns: str | None = None, class_count: int | None = None
) -> Labels:
    """Read a reference or a system's output. An empty file has no rows.

    `columns`, such as "frame,class,azimuth,elevation,distance", or else a header row says what
    the columns hold. Without either, the values must leave no doubt. Distance is ignored.
    """
    rows = [(line, _trimmed(cells)) for line, cells in read_rows(Path(path))]
    names = None
    for index, (_, cells) in enumerate(rows):
        if _number(cells[0]) is not None:
            if all(len(above) < FEWEST_COLUMNS for _, above in rows[:index]):
                rows = rows[index:]  # what came before was a title
            break
        if names := _column_names(cells):
            rows = rows[index + 1 :]
            break
    if columns is not None and (names := _column_names(columns.split(","))) is None:
        raise EdgeclError(
            f"The columns {columns!r} do not place a sound. Name frame and class, and either "
            f"azimuth and elevation or x, y and z, each once, as in {','.join(POLAR)}."
        )
    if not rows:
        return Labels.from_rows([])
    width = len(names) if names else mode(len(cells) for _, cells in rows)
    used = [index for index in range(width) if not names or names[index] in POLAR + CARTESIAN]
    table = np.array([_numbers(cells, width, used, f"{path}, line {line}") for line, cells in rows])
    names = [names[index] for index in used] if names else list(_evident_columns(table, path))
    values = dict(zip(names, table.T, strict=True))
    values.setdefault("track", np.zeros(len(table)))

    def require(name: str, valid: BoolArray, needed: str) -> None:
        if not valid.all():
            row = int(valid.argmin())
            raise EdgeclError(
                f"{path}, line {rows[row][0]}: the {name} is {values[name][row]:g}, but {needed}."
            )

    for name, least in (("frame", 0), ("class", 0), ("track", -LARGEST_INDEX)):
        valid = (values[name] % 1 == 0) & (values[name] >= least) & (values[name] <= LARGEST_INDEX)
        require(name, valid, f"it must be a whole number from {least} to {LARGEST_INDEX}")
    if class_count is not None:
        needed = f"the class list has {class_count} names, numbered from 0. Give the full list"
        require("class", values["class"] < class_count, needed)
    if "azimuth" in values and "elevation" in values:
        require("azimuth", abs(values["azimuth"]) <= 360, "it must be within ±360 degrees")
        require("elevation", abs(values["elevation"]) <= 90, "it must be within ±90 degrees")
        directions = to_vector(values["azimuth"], values["elevation"])
    else:
        vectors = np.stack([values[axis] for axis in "xyz"], axis=1)
        require(
            "x",
            abs(vectors).sum(axis=1) > 0,
            "so are y and z, which is no direction. Remove the row",
        )
        directions = normalize(vectors)
    frames, classes, tracks = (values[name].astype(np.int64) for name in POLAR[:3])
    return Labels(frames, classes, tracks, directions)


def find_label_files(folder: str | Path) -> dict[str, Path]:
    """Return the CSV files at any depth of `folder`, by the name of their recording."""
    if not Path(folder).is_dir():
        raise EdgeclError(f"{folder} is not a folder. Give one that holds DCASE .csv files.")
    files: dict[str, Path] = {}
    for path in _files(Path(folder), (".csv",)):
        if files.setdefault(path.stem, path) != path:
            raise EdgeclError(
                f"{files[path.stem]} and {path} label the same recording. "
                "Give a folder that holds only one of them."
            )
    return files


def is_scene_folder(path: str | Path) -> bool:
    return all((Path(path) / name).is_dir() for name in (AUDIO_FOLDER, LABEL_FOLDER))


def scene_splits(root: str | Path) -> list[str]:
    """Return the names of the split folders, such as `dev-train`."""
    if not is_scene_folder(root):
        raise EdgeclError(
            f"{root} does not hold the folders {AUDIO_FOLDER} and {LABEL_FOLDER}.\nLay scenes out "
            f"as {AUDIO_FOLDER}/dev-train/NAME.wav and {LABEL_FOLDER}/dev-train/NAME.csv."
        )
    return sorted(path.name for path in (Path(root) / AUDIO_FOLDER).iterdir() if path.is_dir())


def has_split(root: str | Path, split: str) -> bool:
    return any(_belongs(name, split) for name in scene_splits(root))


def find_scenes(root: str | Path, split: str | None = None) -> list[Scene]:
    """Pair each recording with its labels. The split `train` takes in `dev-train-sony` too."""
    splits, folder = scene_splits(root), Path(root) / AUDIO_FOLDER
    folders = [folder / name for name in splits if split and _belongs(name, split)]
    sounds = [
        path
        for place in ([folder] if split is None else folders)
        for path in _files(place, AUDIO_SUFFIXES)
    ]
    if not sounds:
        wanted = "" if split is None else f" of a split named {split!r}"
        raise EdgeclError(
            f"{folder} holds no .wav or .flac recordings{wanted}. "
            f"Its splits are: {', '.join(splits) or 'none'}."
        )
    places = {
        path.parent: Path(root, LABEL_FOLDER, path.parent.relative_to(folder)) for path in sounds
    }
    labelled = {path.with_suffix(""): path for path in _files(Path(root, LABEL_FOLDER), (".csv",))}
    scenes = []
    for path in sounds:
        name = places[path.parent] / path.stem
        if name not in labelled:
            raise EdgeclError(f"{path} has no labels. Add {name}.csv, or move the recording away.")
        scenes.append(Scene(path, labelled[name]))
    return scenes


def training_scenes(root: str | Path) -> list[Scene]:
    """Return the split `train`, or every scene if there are no splits."""
    divided = any(has_split(root, split) for split in ("train", "val", "test"))
    return find_scenes(root, "train" if divided else None)


def _belongs(folder: str, split: str) -> bool:
    return f"-{split}-" in f"-{folder.lower().replace('validation', 'val').replace('_', '-')}-"


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """List files at any depth, but not the hidden ones that archivers and editors leave."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def _trimmed(cells: list[str]) -> list[str]:
    """Drop the empty columns that a spreadsheet keeps to the left of a table."""
    return list(dropwhile(not_, cells))


def _number(cell: str) -> float | None:
    """Parse a number, which may have a decimal comma or a typeset minus."""
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _numbers(cells: list[str], width: int, used: list[int], where: str) -> list[float | None]:
    """Parse the `used` columns. Others, such as notes, may hold anything or nothing."""
    numbers = [_number(cells[index]) for index in used if index < len(cells)]
    if None in numbers:
        raise EdgeclError(
            f"{where}: {cells[used[numbers.index(None)]][:40]!r} is not a number.\nRows are "
            f"{','.join(POLAR)} or {','.join(CARTESIAN)}, with the class as its index."
        )
    if len(numbers) < len(used) or len(cells) > width:
        raise EdgeclError(f"{where} has {len(cells)} values, but each row needs {width}.")
    return numbers


def _class_rows(path: str | Path) -> list[tuple[int, list[str]]]:
    """Return the rows below any header, cut down to the name and perhaps the index before it."""
    rows = [(line, _trimmed(cells)) for line, cells in read_rows(path)]
    for start, (_, cells) in enumerate(rows[:TITLE_ROWS], 1):
        words = [label_key(cell).replace("_", " ").removeprefix("class ") for cell in cells]
        if named := [words.index(word) for word in NAME_HEADINGS if word in words]:
            others = [i for i, word in enumerate(words) if word in INDEX_HEADINGS and i != named[0]]
            if len(words) == 1:
                return rows[start:]
            columns = others[:1] + named[:1]
            return [
                (line, ["".join(row[i : i + 1]) for i in columns]) for line, row in rows[start:]
            ]
    if rows and label_key(" ".join(rows[0][1])) in INDEX_HEADINGS:
        raise EdgeclError(f"{path} has a column of indices but none of names. Add the names.")
    gaps = np.diff([line for line, _ in rows]) > 1
    if len(gaps) > 1 and gaps[0] and not gaps[1]:
        raise EdgeclError(
            f"{path}, line {rows[0][0]}: {rows[0][1][0]!r} may be a title or class 0.\n"
            "Remove it, or the blank line below it."
        )
    return rows


def _column_names(cells: Sequence[str]) -> list[str] | None:
    """Return what each heading means, or None unless together they place a sound."""
    names = []
    for index, cell in enumerate(cells):
        words = [SYNONYMS.get(word, word) for word in re.findall("[a-z]+", cell.lower())]
        names.append(next((word for word in words if word in POLAR + CARTESIAN), f"other {index}"))
    placed = any(set(names) >= set(layout) - {"track"} for layout in (POLAR, CARTESIAN))
    return names if placed and len(set(names)) == len(names) else None


def _may_end_in_distance(third: FloatArray, fourth: FloatArray, fifth: FloatArray) -> bool:
    """Say whether these could as well be azimuth, elevation and distance as track and angles."""
    if abs(third).max() > 360 or abs(fourth).max() > 90 or fifth.min() <= 0:
        return False
    ids = np.unique(third)
    if (ids % 1).any() or ids[0] < -1 or fifth.max() > 90:
        return True
    counted = ids[-1] < 2 * len(ids) + SPARE_TRACKS
    only_one_fractional = (fifth % 1).any() and not (fourth % 1).any()
    return bool(fifth.max() <= FARTHEST_M and (only_one_fractional or not counted))


def _evident_columns(table: FloatArray, path: str | Path) -> tuple[str, ...]:
    """Tell the layouts apart by their values: from 2024, a distance takes the last column."""
    width, last = table.shape[1], table[:, -1]
    choices: list[tuple[str, ...]] = [POLAR, CARTESIAN]
    if width == 5 and (abs(table[:, 3:]).max() > LONGEST_AXIS or not (table[:, 3:] % 1).any()):
        if not _may_end_in_distance(*table.T[2:]):
            return POLAR
        choices = [POLAR, ("frame", "class", "azimuth", "elevation", "distance")]
    elif width == 6:
        whole = (table[:, 3:5] % 1 == 0).all()
        if abs(table[:, 3:]).max() <= LONGEST_AXIS and not (whole and (last > 0).all()):
            return CARTESIAN
        if whole and last.min() >= NEAREST_CM:
            return (*POLAR, "distance")
        choices = [CARTESIAN, (*POLAR, "distance")]
    elif width == 7 and abs(table[:, 3:6]).max() <= LONGEST_AXIS:
        return (*CARTESIAN, "distance")
    elif width == 4:
        choices = [("frame", "class", "azimuth", "elevation"), POLAR]
    raise EdgeclError(
        f"{path} has {width} columns, and their values do not show which is which.\nName them, as "
        f"in {' or '.join(','.join(choice) for choice in choices)}: in a header row, or for "
        "`edgecl evaluate` with --output-columns or --reference-columns."
    )
