"""`edgecl info`, `forget`, `rename`, `undo`, `export` and `demo`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import edgecl
from edgecl.cli import options
from edgecl.cli.reports import demo_text, info_text, labels_text

Label = Annotated[str, typer.Argument(help="A sound that the model knows.")]


def info(model: options.Model = None, as_json: options.Json = False) -> None:
    """Show what a model knows, and how well."""
    about = edgecl.info(model)
    print(json.dumps(asdict(about)) if as_json else info_text(about))


def forget(label: Label, model: options.Model = None) -> None:
    """Remove a sound from the model."""
    print(labels_text(edgecl.forget(label, model=model)))


def rename(
    label: Label,
    new_label: Annotated[str, typer.Argument(help="Its new name.")],
    model: options.Model = None,
) -> None:
    """Give a sound another name."""
    print(labels_text(edgecl.rename(label, new_label, model=model)))


def undo(model: options.Model = None) -> None:
    """Take back the last change to the model."""
    print(labels_text(edgecl.undo(model=model)))


def export(
    out: Annotated[Path, typer.Argument(help="The new .onnx file.")],
    streaming: Annotated[
        bool, typer.Option("--streaming", help="Take 100 ms blocks and state, not whole clips.")
    ] = False,
    int8: Annotated[bool, typer.Option("--int8", help="Run the layers in 8 bits.")] = False,
    model: options.Model = None,
) -> None:
    """Write the model as one ONNX file that runs without edgecl."""
    edgecl.export(out, model=model, streaming=streaming, int8=int8)
    typer.echo(f"Wrote {str(out)!r}.", err=True)


def demo(
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the demo's model in this new file.")
    ] = None,
) -> None:
    """Teach three synthetic sounds, and find them in a simulated room."""
    from edgecl.outputs.guide import TerminalGuide

    print(demo_text(edgecl.demo(model, guide=TerminalGuide())))
