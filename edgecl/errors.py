"""The one error that edgecl raises for anything a user can put right."""

import importlib.util


class EdgeclError(Exception):
    """Says what was found, what is needed and what to do."""


def require_extra(extra: str, module: str, *, purpose: str) -> None:
    """Raise unless `module`, which the optional dependency group `extra` brings, is installed."""
    if importlib.util.find_spec(module) is None:
        raise EdgeclError(
            f"{purpose} needs the '{extra}' extra, which is not installed.\n"
            f'In the edgecl checkout, run: pip install ".[{extra}]"'
        )
