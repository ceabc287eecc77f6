"""`edgecl check`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from edgecl.cli import options


def check(
    file: Annotated[
        str | None, typer.Argument(help="A recording of the claps. Without one, the microphone.")
    ] = None,
    format: options.Format = None,
    device: options.Device = None,
    yaw: options.Yaw = 0,
    upside_down: options.UpsideDown = False,
    as_json: options.Json = False,
    model: options.UnusedModel = None,
) -> None:
    """Clap in front, on the left and above, to check the format, wiring and mounting.

    Exits with 1 if something needs changing.
    """
    from edgecl.api.check import check as run
    from edgecl.datasets.labels import printable

    result = run(
        file,
        format=format,
        device=device,
        yaw=yaw,
        upside_down=upside_down,
        say=lambda text: typer.echo(text, err=True),
    )
    if as_json:
        typer.echo(json.dumps(asdict(result)))
    else:
        for clap in result.claps:
            elevation = "" if clap.elevation is None else f", elevation {clap.elevation:+3.0f}"
            typer.echo(f"{clap.place:<5}  heard at azimuth {clap.azimuth:+4.0f}{elevation}")
        typer.echo(printable(result.message))
    if result.problem is not None:
        raise typer.Exit(1)
