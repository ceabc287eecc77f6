"""Names for cached work that change whenever its inputs do."""

import hashlib
from collections.abc import Sequence
from pathlib import Path


def fingerprint(value: object) -> str:
    """Return a digest of anything whose `repr` says all about it."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


def files_fingerprint(paths: Sequence[Path]) -> str:
    """Return a digest of files' names, sizes and times, without reading them."""
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return fingerprint((paths[0].parent.name, states))
