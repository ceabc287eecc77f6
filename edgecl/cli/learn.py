"""`edgecl learn-task`."""

import json
import sys
from dataclasses import asdict
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import edgecl
from edgecl.cli import options

FROM_MICROPHONE, TRAILING = "--background-from-microphone", "--after-background"


class FreeBackground(TyperCommand):
    """Lets `--background` have no path or several, which Typer's options cannot."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        marked, rest = [], list(args)
        while rest and rest[0] != "--":
            if (word := rest.pop(0)) != "--background":
                marked.append(word)
            elif paths := list(takewhile(_is_path, rest)):
                marked += [word, paths[0], *(f"{TRAILING}={path}" for path in paths[1:])]
                del rest[: len(paths)]
            else:
                marked.append(FROM_MICROPHONE)
        return super().parse_args(ctx, marked + rest)


def _is_path(word: str) -> bool:
    return not word.startswith("--") and word != "-h"


def _sources_among(trailing: list[Path], background: Path, label: str | None) -> list[Path]:
    """Of the paths after `--background PATH`, return those to teach, when no others are given."""
    from edgecl.datasets.recordings import is_audio

    others = [path for path in trailing if not is_audio(path)]
    if label is None and len(others) <= 1:
        return others
    if label is not None and (len(trailing) == 1 or (background.is_dir() and not others)):
        return trailing
    raise edgecl.EdgeclError(
        "It is unclear which of the paths after --background are to be taught.\n"
        "Put those first, or give each path to ignore its own --background."
    )


def learn_task(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="A folder with a subfolder for each sound; a table with `file` and `label` "
            "columns; labelled scenes; or, with --label, recordings of one sound.",
        ),
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The sound's name.")] = None,
    mic: Annotated[bool, typer.Option("--mic", help="Record at the microphone.")] = False,
    background: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Files or a folder of sounds to ignore. May be repeated. "
            "With --mic and no path, they are recorded.",
        ),
    ] = None,
    bare_background: Annotated[bool, typer.Option(FROM_MICROPHONE, hidden=True)] = False,
    trailing: Annotated[list[Path] | None, typer.Option(TRAILING, hidden=True)] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="The task's name.")] = None,
    adapt: Annotated[bool, typer.Option("--adapt", help="Let the kernels go on learning.")] = False,
    classes: options.Classes = None,
    device: options.Device = None,
    format: options.Format = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="With --mic: stop after this long.")
    ] = None,
    examples: Annotated[
        int | None, typer.Option(metavar="N", help="With --mic: stop after this many. Default: 5.")
    ] = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Learn new sounds, more examples, or sounds to ignore."""
    from edgecl.cli.reports import learned_text
    from edgecl.outputs.guide import TerminalGuide

    if background and trailing:
        sources = [] if paths or mic else _sources_among(trailing, background[-1], label)
        background += [path for path in trailing if path not in sources]
        paths = paths or sources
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
