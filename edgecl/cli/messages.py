"""Errors and warnings on standard error."""

import logging
import sys

from edgecl.datasets.labels import printable


def _safe(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def show_error(error: Exception) -> None:
    print(f"error: {_safe(str(error))}", file=sys.stderr, flush=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + _safe(record.getMessage()), file=sys.stderr, flush=True)


def show_messages() -> None:
    logger = logging.getLogger("edgecl")
    logger.addHandler(_Messages())
    logger.setLevel(logging.INFO)
