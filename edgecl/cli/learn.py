"""`edgecl learn-task`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import edgecl
from edgecl.cli import options

FROM_MICROPHONE = "--background-from-microphone"


class BareBackground(TyperCommand):
    """Lets `--background` stand without a path, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = zip(args, [*args[1:], "--"], strict=False)
        bare = [
            FROM_MICROPHONE if a == "--background" and b[:2] == "--" else a for a, b in following
        ]
        return super().parse_args(ctx, bare)


def learn_task(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A folder with a subfolder for each sound; a table with `file` and `label` "
            "columns; labelled scenes; or, with --label, recordings of one sound."
        ),
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The sound's name.")] = None,
    mic: Annotated[bool, typer.Option("--mic", help="Record at the microphone.")] = False,
    background: Annotated[
        list[Path] | None,
        typer.Option(
            help="A file or folder of sounds to ignore. May be repeated. "
            "With --mic and no path, they are recorded."
        ),
    ] = None,
    bare_background: Annotated[bool, typer.Option(FROM_MICROPHONE, hidden=True)] = False,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The task's name.")] = None,
    adapt: Annotated[bool, typer.Option("--adapt", help="Let the kernels go on learning.")] = False,
    classes: options.Classes = None,
    device: options.Device = None,
    format: options.Format = None,
    seconds: Annotated[float | None, typer.Option(help="With --mic: stop after this long.")] = None,
    examples: Annotated[
        int | None, typer.Option(help="With --mic: stop after this many. Default: 5.")
    ] = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Learn new sounds, more examples of known ones, or sounds to ignore."""
    from edgecl.cli.reports import learned_text
    from edgecl.outputs.guide import TerminalGuide

    if bare_background and background:
        raise edgecl.EdgeclError("One --background has no path. Give it one, or leave it out.")
    if mic and label is None and not bare_background and not paths and sys.stdin.isatty():
        label = typer.prompt("What is the sound called?", prompt_suffix=" ", err=True)
    with TerminalGuide() as guide:
        learned = edgecl.learn_task(
            paths or None,
            label=label,
            mic=mic,
            background=bare_background or background or None,
            model=model,
            task=task,
            adapt=adapt,
            classes=classes,
            device=device,
            format=format,
            seconds=seconds,
            examples=examples,
            guide=guide,
        )
    print(json.dumps(asdict(learned)) if as_json else learned_text(learned))
