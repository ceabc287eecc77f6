"""`edgecl evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edgecl.cli import options

COLUMNS_HELP = "What the columns hold, if asked: frame,class,azimuth,elevation,distance, say."


def evaluate(
    output_dir: Annotated[Path, typer.Argument(help="A system's DCASE .csv files.")],
    reference_dir: Annotated[Path, typer.Argument(help="References of the same names.")],
    scoring: Annotated[
        int, typer.Option(help="2021 pools the classes, and 2022 averages over them.")
    ] = 2022,
    classes: Annotated[
        Path | None,
        typer.Option(help="Names in index order. Default: the classes in the references."),
    ] = None,
    output_columns: Annotated[str | None, typer.Option(help=COLUMNS_HELP)] = None,
    reference_columns: Annotated[str | None, typer.Option(help="The same for references.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    model: options.UnusedModel = None,
) -> None:
    """Score detections and directions as the DCASE challenge does: ER, F, LE and LR."""
    from edgecl.api.evaluate import evaluate as run

    result = run(
        output_dir,
        reference_dir,
        scoring=scoring,
        classes=classes,
        output_columns=output_columns,
        reference_columns=reference_columns,
    )
    if skipped := result.references_without_output:
        total = skipped + result.files
        typer.echo(f"{skipped} of {total} references had no output and were not scored.", err=True)
    typer.echo(json.dumps(result.to_dict()) if as_json else result.table())
