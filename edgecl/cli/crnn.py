"""`edgecl crnn train` and `edgecl crnn export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edgecl.backprop.crnn_recipe import BATCH_SIZE, METHODS, PAPER_EPOCHS, PAPER_WEIGHT

app = typer.Typer(
    help="Train and export the SELD paper's network. Needs the `train` extra.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def train(
    scenes: Annotated[Path, typer.Argument(help="A folder with foa_dev and metadata_dev.")],
    classes: Annotated[
        Path, typer.Option(help="Names in index order. Later indices count as interference.")
    ],
    out: Annotated[Path, typer.Option("--out", "--model", help="The new model's file.")],
    previous: Annotated[
        Path | None, typer.Option("--from", help="A trained CRNN, to add the classes it lacks to.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(METHODS)}. Default: joint, or cil-mse with --from."),
    ] = None,
    weight: Annotated[
        float | None,
        typer.Option(
            "--lambda", help=f"Distillation's share of the loss. Default: {PAPER_WEIGHT}."
        ),
    ] = None,
    epochs: Annotated[int, typer.Option(help="Passes over the training scenes.")] = PAPER_EPOCHS,
    batch_size: Annotated[int, typer.Option(help="Five-second sequences a step.")] = BATCH_SIZE,
    seed: Annotated[int, typer.Option(help="Fixes the starting weights and the order.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the stage's record.")] = False,
) -> None:
    """Train a CRNN, or add classes to one. After an interruption, repeat the command to resume."""
    from edgecl.api.crnn import train_crnn

    stage = train_crnn(
        scenes,
        classes=classes,
        out=out,
        previous=previous,
        method=method,
        weight=weight,
        epochs=epochs,
        batch_size=batch_size,
        seed=seed,
        progress=lambda text: typer.echo(text, err=True),
    )
    summary = f"Wrote {str(out)!r}: epoch {stage['chosen_epoch']} of {epochs} validated best."
    typer.echo(json.dumps(stage) if as_json else summary)


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    model: Annotated[Path, typer.Option(help="A file that `crnn train` wrote.")],
) -> None:
    """Write one ONNX file that `edgecl localize --model` streams without PyTorch."""
    from edgecl.api.crnn import export_crnn

    labels = export_crnn(out, model=model)
    typer.echo(f"Wrote {str(out)!r}, with {len(labels)} classes.")
