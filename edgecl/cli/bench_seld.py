"""`edgecl bench seld`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edgecl.cli import options
from edgecl.errors import require_extra

SYSTEM_HELP = (
    "default: edgecl's engine, taught from PATH/clips. crnn: the paper's five variants, which need "
    "the `train` extra. Both, if not given."
)
WEIGHT_HELP = "Repeat for each value to try beside 0 and 0.5. Default: 0.2 and 0.8."


def seld(
    path: Annotated[Path, typer.Argument(help="A folder with foa_dev and metadata_dev.")],
    system: Annotated[list[str] | None, typer.Option(help=SYSTEM_HELP)] = None,
    split: Annotated[str, typer.Option(help="The scenes to score.")] = "test",
    classes: Annotated[
        Path | None, typer.Option(help="Names in index order. Default: PATH/classes.txt.")
    ] = None,
    old: Annotated[int, typer.Option(help="How many classes are learned first.")] = 8,
    epochs: Annotated[int, typer.Option(min=1, help="For a CRNN trained from scratch.")] = 32,
    added_epochs: Annotated[int, typer.Option(min=1, help="For a CRNN's second stage.")] = 14,
    weight: Annotated[
        list[float] | None, typer.Option("--lambda", min=0, max=1, help=WEIGHT_HELP)
    ] = None,
    out: Annotated[
        Path, typer.Option(help="Results go here, and finished work is not repeated.")
    ] = Path("bench-results"),
    plot: Annotated[
        bool, typer.Option("--plot", help="Draw Figures 2 to 4 as OUT/seld.png.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    model: options.UnusedModel = None,
) -> None:
    """Learn to localize some classes and then the rest, and score both."""
    from edgecl.evaluation.protocols.seld_bench import SWEEP, SYSTEMS, Settings, run_bench
    from edgecl.evaluation.protocols.seld_report import tables

    if plot:
        require_extra("plot", "matplotlib", purpose="--plot")
    settings = Settings(system or SYSTEMS, split, old, epochs, added_epochs, weight or SWEEP)
    report = run_bench(
        path, settings, classes=classes, out=out, progress=lambda text: typer.echo(text, err=True)
    )
    typer.echo(json.dumps(report) if as_json else tables(report))
    if plot:
        from edgecl.evaluation.protocols.seld_plot import plot_report

        plot_report(report, out / "seld.png")
