"""Teach a device a sound in seconds. It says what it hears and where."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# ONNX Runtime's Linux builds send telemetry unless this is set before their first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from edgecl.api.check import check as check
    from edgecl.api.classify import Result as Result
    from edgecl.api.classify import classify as classify
    from edgecl.api.demo import demo as demo
    from edgecl.api.edit import forget as forget
    from edgecl.api.edit import rename as rename
    from edgecl.api.edit import undo as undo
    from edgecl.api.evaluate import evaluate as evaluate
    from edgecl.api.export import export as export
    from edgecl.api.hear import Events as Events
    from edgecl.api.hear import listen as listen
    from edgecl.api.hear import localize as localize
    from edgecl.api.info import ModelInfo as ModelInfo
    from edgecl.api.info import info as info
    from edgecl.api.learn import Learned as Learned
    from edgecl.api.learn import learn_task as learn_task
    from edgecl.api.streams import Listener as Listener
    from edgecl.api.streams import Localizer as Localizer
    from edgecl.audio.microphone import devices as devices
    from edgecl.errors import EdgeclError as EdgeclError
    from edgecl.outputs.guide import Guide as Guide
    from edgecl.runtime.events import Event as Event

# Each name is imported when it is first used, so that `edgecl --help` needs no NumPy.
_HOMES = {
    "check": "api.check",
    "classify": "api.classify",
    "demo": "api.demo",
    "devices": "audio.microphone",
    "EdgeclError": "errors",
    "evaluate": "api.evaluate",
    "Event": "runtime.events",
    "Events": "api.hear",
    "export": "api.export",
    "forget": "api.edit",
    "Guide": "outputs.guide",
    "info": "api.info",
    "learn_task": "api.learn",
    "Learned": "api.learn",
    "listen": "api.hear",
    "Listener": "api.streams",
    "localize": "api.hear",
    "Localizer": "api.streams",
    "ModelInfo": "api.info",
    "rename": "api.edit",
    "Result": "api.classify",
    "undo": "api.edit",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'edgecl' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"edgecl.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return list(_HOMES)
