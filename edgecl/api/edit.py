"""Correcting a saved model without audio."""

from collections.abc import Callable
from pathlib import Path

from edgecl.api.info import ModelInfo, describe
from edgecl.model.model import Model
from edgecl.model.store import ModelStore
from edgecl.teaching.editing import forgotten, renamed


def forget(label: str, *, model: str | Path | None = None) -> ModelInfo:
    """Remove a sound and all its examples."""
    return _edit(model, lambda known: forgotten(known, label))


def rename(label: str, new_label: str, *, model: str | Path | None = None) -> ModelInfo:
    """Give a sound another name."""
    return _edit(model, lambda known: renamed(known, label, new_label))


def undo(*, model: str | Path | None = None) -> ModelInfo:
    """Take back the last change. Doing it again brings the change back."""
    store = ModelStore(model)
    if not store.previous.exists():
        store.require()
    with store.locked():
        return describe(store.undo(), store)


def _edit(model: str | Path | None, change: Callable[[Model], Model]) -> ModelInfo:
    store = ModelStore(model)
    store.require()
    with store.locked():
        changed = change(store.read())
        store.save(changed)
        return describe(changed, store)
