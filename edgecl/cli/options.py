"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The model. Default: the one in your data folder."),
]
# Every command takes --model, so that a script can pass it to all of them.
UnusedModel = Annotated[Path | None, typer.Option("--model", hidden=True)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON lines.")]
Device = Annotated[str | None, typer.Option(metavar="NAME", help="Part of the microphone's name.")]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="ambix, fuma, n3d, a-format, respeaker-usb, respeaker-hat, xvf3800, uma-8, "
        "or a geometry file (.toml).",
    ),
]
Sensitivity = Annotated[
    float, typer.Option(metavar="S", help="Try 1 to miss less, or -1 for fewer false alarms.")
]
Yaw = Annotated[
    float,
    typer.Option(metavar="DEGREES", help="The azimuth at which the microphone's front points."),
]
UpsideDown = Annotated[bool, typer.Option("--upside-down", help="The microphone hangs inverted.")]
Classes = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Class names in index order, one a line.")
]
