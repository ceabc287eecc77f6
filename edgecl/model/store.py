"""A model's place on disk, changed so that a kill or a full disk leaves the old one or the new."""

import fcntl
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import safetensors

from edgecl.errors import EdgeclError
from edgecl.model.file import read_model, write_model
from edgecl.model.model import Model

OWNER_ONLY = 0o600


def default_path() -> Path:
    """Return the model in the user's data folder (XDG Base Directory Specification)."""
    folder = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (
        folder if folder.is_absolute() else Path.home() / ".local/share"
    ) / "edgecl/model.safetensors"


class ModelStore:
    def __init__(self, path: str | Path | None) -> None:
        self.path = default_path() if path is None else Path(os.path.expanduser(path))  # noqa: PTH111
        self._version_read: tuple[int, int] | None = None

    @cached_property
    def _target(self) -> Path:
        return Path(os.path.realpath(self.path))  # so that a link stays a link

    @property
    def previous(self) -> Path:
        return Path(f"{self._target}.previous")

    def read(self, *, examples: bool = True) -> Model:
        self._version_read = self.version()
        return read_model(self.path, examples=examples)

    def read_taught(self) -> Model:
        """Open the model to run it, which needs at least one class."""
        model = self.read(examples=False)
        model.head("clip")
        return model

    def require(self) -> None:
        """Say that there is no model, before anything slow is done."""
        if self.version() is None:
            self.read()

    def changed(self) -> bool:
        """Say whether another model has taken the place of the one last read."""
        return self.version() not in (None, self._version_read)

    def read_if_any(self, *, examples: bool = True) -> Model | None:
        return self.read(examples=examples) if os.path.lexists(self._target) else None

    def version(self) -> tuple[int, int] | None:
        """Return something that changes whenever the model is replaced."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold off other writers from reading the model until this one has saved it."""
        self.read_if_any(examples=False)  # no lock is left beside a file that is not a model
        with self._explained():
            self._target.parent.mkdir(parents=True, exist_ok=True)
            lock = os.open(self._beside("lock"), os.O_CREAT | os.O_RDWR, OWNER_ONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                logging.getLogger(__name__).warning(
                    "Waiting for another command to finish with this model."
                )
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            os.close(lock)

    def save(self, model: Model) -> None:
        """Replace the model, and keep the old one for `undo`. Call it while `locked`."""
        self._replace(partial(write_model, model))

    def undo(self) -> Model:
        """Swap the model with the version before it. Call it while `locked`."""
        if self._target.exists():
            self.read()
        if not self.previous.exists():
            raise EdgeclError(f"There is no earlier version of {str(self.path)!r} to go back to.")
        model = read_model(self.previous)
        self._replace(partial(shutil.copyfile, self.previous))
        return model

    def _replace(self, write: Callable[[Path], object]) -> None:
        # A kill leaves this folder behind, and the next save clears it.
        workshop = self._beside("saving")
        shutil.rmtree(workshop, ignore_errors=True)
        try:
            with self._explained():
                workshop.mkdir(mode=0o700)
                new = _written(workshop / "new", write)
                if self._target.exists():
                    old = _written(workshop / "old", partial(shutil.copyfile, self._target))
                    old.replace(self.previous)  # first, so that no `undo` goes two steps back
                    new.replace(self._target)
                else:
                    new.replace(self._target)
                    self.previous.unlink(missing_ok=True)  # it belonged to a model now gone
                _flush(self._target.parent)
        finally:
            shutil.rmtree(workshop, ignore_errors=True)

    def _beside(self, purpose: str) -> Path:
        return self._target.parent / f".{self._target.name}.{purpose}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, safetensors.SafetensorError) as error:
            raise EdgeclError(
                f"Cannot save the model {str(self.path)!r}: {getattr(error, 'strerror', error)}.\n"
                "It is as it was. It needs a folder that you can write to, with room for two more "
                "copies."
            ) from None


def _written(path: Path, write: Callable[[Path], object]) -> Path:
    write(path)
    path.chmod(OWNER_ONLY)
    _flush(path)
    return path


def _flush(path: Path) -> None:
    """Wait until a file or folder is on the disk, so that a power cut cannot reorder the steps."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
