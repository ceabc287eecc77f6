"""What every output has in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from edgecl.datasets.labels import printable
from edgecl.errors import EdgeclError
from edgecl.runtime.events import Step


class Output(ABC):
    """Somewhere that a stream's steps go. Use it as a context manager."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @abstractmethod
    def write(self, step: Step) -> None:
        """Take the stream's next step."""

    def set_labels(self, labels: Sequence[str]) -> None:  # noqa: B027
        """Follow a change of model, if this output depends on the labels."""

    def close(self) -> None:  # noqa: B027
        """Finish, if there is anything to finish."""


def warn(message: str) -> None:
    """Tell the user of trouble that must not stop detection."""
    logging.getLogger(__name__).warning("%s", printable(message))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except OSError as error:
        raise EdgeclError(
            f"Cannot write '{printable(str(path))}': {error.strerror}.\n"
            "Choose a place that you can write to and that has room."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write that then becomes `path`, so that nothing is left half done."""
    partial = path.with_name(f".{path.name}.part")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)
