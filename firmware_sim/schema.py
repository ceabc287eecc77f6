"""TOML tables into dataclasses, with errors that name the key."""

import difflib
import os
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from edgecl.datasets.labels import printable
from edgecl.errors import EdgeclError

WANTED = {float: "a number", int: "a whole number", str: "text in quotes", bool: "true or false"}


@dataclass(frozen=True)
class Within:
    """The range of a number, as an annotation."""

    low: float
    high: float


class KeyMistake(EdgeclError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"`{key}` {problem}.")


def parse(kind: Any, value: object, *, key: str, folder: Path) -> Any:
    """Return `value` as the type `kind`. Paths are relative to `folder`, and lists count from 1."""
    origin, arguments = get_origin(kind), get_args(kind)

    def require(condition: bool, wanted: str) -> None:
        if not condition:
            raise KeyMistake(key, f"is {value!r:.60}, but must be {wanted}")

    if origin is Union:  # TOML has no null, so an optional value is there or absent
        return parse(arguments[0], value, key=key, folder=folder)
    if origin is Annotated:
        number, limits = parse(arguments[0], value, key=key, folder=folder), arguments[1]
        require(limits.low <= number <= limits.high, f"from {limits.low:g} to {limits.high:g}")
        return number
    if origin is Literal:
        require(str(value).lower() in arguments, f"one of {', '.join(arguments)}")
        return str(value).lower()
    if origin is tuple:
        if arguments[-1] is ...:
            require(isinstance(value, list), f"tables, each headed [[{key}]]")
        else:
            require(isinstance(value, list) and len(value) == len(arguments), "[x, y, z]")
        assert isinstance(value, list)
        return tuple(
            parse(arguments[0], item, key=f"{key}[{number}]", folder=folder)
            for number, item in enumerate(value, 1)
        )
    if is_dataclass(kind):
        require(isinstance(value, dict), f"a table headed [{key}]")
        return _table(kind, value, prefix=f"{key}." if key else "", folder=folder)
    if kind is Path:
        path = folder / parse(str, value, key=key, folder=folder)
        require(os.path.exists(path), "a path that exists, relative to the scenario")  # noqa: PTH110
        return path
    require(type(value) is kind or (kind, type(value)) == (float, int), WANTED[kind])
    return value


def _table(kind: Any, table: Any, *, prefix: str, folder: Path) -> Any:
    kinds = get_type_hints(kind, include_extras=True)
    for name in sorted(table.keys() - kinds.keys()):
        close = difflib.get_close_matches(name, kinds, n=1)
        advice = f"The nearest is `{close[0]}`" if close else f"Use {', '.join(kinds)}"
        raise KeyMistake(prefix + printable(name), f"is not a known key. {advice}")
    for field in fields(kind):
        if field.default is MISSING and field.name not in table:
            raise KeyMistake(prefix + field.name, "is missing")
    return kind(**{k: parse(kinds[k], v, key=prefix + k, folder=folder) for k, v in table.items()})
