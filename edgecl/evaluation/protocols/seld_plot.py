"""Figures 2 to 4 of Pandey et al., as one picture. Needs the `plot` extra."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edgecl.datasets.labels import printable
from edgecl.evaluation.protocols.seld_bench import Report
from edgecl.outputs.plot import save_figure


def plot_report(report: Report, path: Path) -> None:
    systems = report["systems"]
    layout = [["f", "f"], ["le", "le"], *([["sweep", "norms"]] if report["sweep"] else [])]
    figure = Figure(figsize=(12, 3.3 * len(layout)), layout="constrained")
    panels = figure.subplot_mosaic(layout)  # type: ignore[arg-type,unused-ignore]
    colours = {name: f"C{index}" for index, name in enumerate(systems)}
    for index, (name, system) in enumerate(systems.items()):
        scores, width = system["classes"].values(), 0.85 / len(systems)
        centres = np.arange(len(scores)) + width * (index - (len(systems) - 1) / 2)
        panels["f"].bar(centres, [100 * each["f"] for each in scores], width, label=name)
        # A class that was never detected has no error to show.
        panels["le"].bar(centres, [each["le"] if each["lr"] else 0 for each in scores], width)
    for key, title in (("f", "F (%)"), ("le", "LE (°), where detected")):
        names = [printable(name) for name in report["classes"]]
        panels[key].set_xticks(range(len(names)), names, fontsize=8, parse_math=False)
        panels[key].set_ylabel(title)
        _divide(panels[key], report["old"] - 0.5)
    if report["sweep"]:
        for name, points in report["sweep"].items():
            overall = [100 * point["overall"]["f"] for point in points.values()]
            panels["sweep"].plot([*map(float, points)], overall, "o-", color=colours[name])
        panels["sweep"].set(xlabel="λ", ylabel="Overall F (%)", xlim=(-0.03, 1), ylim=(0, None))
        numbers = range(1, len(report["classes"]) + 1)
        for name, system in systems.items():
            if "weight_norms" in system:
                panels["norms"].plot(numbers, system["weight_norms"], "o-", color=colours[name])
        panels["norms"].set(xlabel="Class", ylabel="L2 norm of output weights", xticks=numbers)
        _divide(panels["norms"], report["old"] + 0.5)
    figure.legend(loc="outside upper center", ncols=len(systems), frameon=False)
    save_figure(figure, path)


def _divide(axes: Axes, position: float) -> None:
    """Mark where the added classes begin."""
    axes.axvline(position, color="0.4", linestyle=":")
