"""`edgecl bench esc50` and `edgecl bench urbansound8k`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from edgecl.cli import options
from edgecl.errors import require_extra

VARIANT_HELP = (
    "Repeat for several. edgecl's learner: default (if none is given), adapt, random-kernels, "
    "default-joint. The paper's network: plasticity, no-plasticity, float-statistics, "
    "common-head, joint, ewc, or paper for all six."
)
TARGETS_HELP = (
    "Run default, adapt and random-kernels, and add cross-validation, other teaching orders, "
    "five clips a class and quieter audio."
)
OUT_HELP = "Finished runs are kept here and not repeated. Use a new folder after changing code."


def _command(dataset: str, title: str) -> Callable[..., None]:
    def command(
        path: Annotated[Path, typer.Argument(help=f"The folder that holds {title}.")],
        variant: Annotated[list[str] | None, typer.Option(help=VARIANT_HELP)] = None,
        targets: Annotated[bool, typer.Option("--targets", help=TARGETS_HELP)] = False,
        orders: Annotated[int, typer.Option(min=1, help="How many random class orders.")] = 3,
        seed: Annotated[int, typer.Option(min=0, help="The first class order's seed.")] = 0,
        width: Annotated[
            float, typer.Option(help="Share of the paper's kernels. Cost grows with its square.")
        ] = 0.2,
        bfloat16: Annotated[
            bool, typer.Option("--bfloat16", help="Faster on processors that have it, else slower.")
        ] = False,
        out: Annotated[Path, typer.Option(help=OUT_HELP)] = Path("bench-results"),
        plot: Annotated[
            bool, typer.Option("--plot", help=f"Draw Figure 2 as OUT/{dataset}.png.")
        ] = False,
        as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
        model: options.UnusedModel = None,
    ) -> None:
        from edgecl.evaluation.protocols.clip_bench import ClipBench, Settings
        from edgecl.evaluation.protocols.clip_report import plot_tasks, summarize, tables
        from edgecl.evaluation.protocols.clip_tasks import PROTOCOLS

        if plot:
            require_extra("plot", "matplotlib", purpose="--plot")
        protocol = PROTOCOLS[dataset]
        settings = Settings(variant or [], range(seed, seed + orders), width, bfloat16, targets)
        bench = ClipBench(
            path, protocol, settings, out=out, progress=lambda text: typer.echo(text, err=True)
        )
        report = summarize(bench.run(), protocol, settings)
        print(json.dumps(report) if as_json else tables(report))
        if plot:
            plot_tasks(report, out / f"{dataset}.png")

    command.__name__ = dataset
    command.__doc__ = f"Learn {title} in five tasks, and measure accuracy and forgetting."
    return command


esc50 = _command("esc50", "ESC-50")
urbansound8k = _command("urbansound8k", "UrbanSound8K")
