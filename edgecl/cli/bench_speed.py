"""`edgecl bench speed`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

MODEL_HELP = "Time this model. Without it, a throwaway one is taught, and that is timed too."


def speed(
    model: Annotated[Path | None, typer.Option(help=MODEL_HELP)] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Timings to take the median of.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Measure how fast this machine classifies, listens and localizes."""
    from edgecl.evaluation.protocols.speed import measure_speed

    print("Measuring on synthetic audio...", file=sys.stderr)
    result = measure_speed(model, rounds=rounds)
    print(json.dumps(asdict(result)) if as_json else result.as_text())
