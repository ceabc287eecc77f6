"""The `edgecl-sim` command."""

import json
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edgecl.cli.messages import show_error
from edgecl.cli.stdout import prepare_output
from edgecl.errors import EdgeclError, require_extra

FAILED, MISTAKE = 1, 2

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


class Split(StrEnum):
    train = "train"
    val = "val"
    test = "test"


@app.command(no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})
def simulate_device(
    scenario: Annotated[str, typer.Argument(help="A TOML file, or home, workshop or robot.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the room and timeline here.")] = None,
    dcase: Annotated[Path | None, typer.Option(help="Add the scene to this DCASE folder.")] = None,
    split: Annotated[Split, typer.Option(help="The split that --dcase adds to.")] = Split.test,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Replace the scenario's seed.")
    ] = None,
) -> None:
    """Run edgecl on a virtual device. Exits 1 if an expectation fails, and 2 on a mistake."""
    for module in ("pyroomacoustics", "matplotlib"):
        require_extra("sim", module, purpose="edgecl-sim")
    from edgecl.outputs.plot import check_picture_path, save_figure
    from firmware_sim.picture import draw
    from firmware_sim.report import as_text, build_report
    from firmware_sim.scenario import find_scenario, read_scenario
    from firmware_sim.scene import render, write_dcase
    from firmware_sim.scoring import match
    from firmware_sim.timeline import simulate

    path = find_scenario(scenario)
    plan = read_scenario(path)
    plan = plan if seed is None else replace(plan, seed=seed)
    if plot:
        check_picture_path(plot)
    print(f"Rendering {plan.seconds:g} s of audio...", file=sys.stderr)
    scene = render(plan)
    if dcase:
        write_dcase(scene, dcase, name=f"{path.stem}_{plan.seed}", split=split)
    print("Running the device...", file=sys.stderr)
    run = simulate(plan, scene)
    outcomes, false = match(run, scene.truths)
    report = build_report(plan, run, outcomes, false)
    print(json.dumps(report) if as_json else as_text(report))
    if plot:
        save_figure(draw(plan, outcomes, false), plot)
    raise typer.Exit(0 if report["passed"] else FAILED)


def main() -> None:
    prepare_output()
    try:
        app()
    except EdgeclError as error:
        show_error(error)
        sys.exit(MISTAKE)
