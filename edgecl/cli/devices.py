"""`edgecl devices`."""

import json
from typing import Annotated

import typer

import edgecl
from edgecl.cli import options


def devices(
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each input.")] = False,
    model: options.UnusedModel = None,
) -> None:
    """List the microphones, and what edgecl can do with each."""
    from edgecl.audio.devices import NO_MICROPHONE
    from edgecl.audio.layouts import count_channels
    from edgecl.datasets.labels import printable

    found = edgecl.devices()
    if not found:
        typer.echo(NO_MICROPHONE, err=True)
    for device in found:
        typer.echo(
            json.dumps(device.to_dict())
            if as_json
            else f"{printable(device.name)}{' (default)' if device.default else ''}\n"
            f"  up to {count_channels(device.channels)}, {device.rate} Hz\n  {device.use}"
        )
