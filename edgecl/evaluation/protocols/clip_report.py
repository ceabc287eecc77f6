"""A clip benchmark's results as the Tables 1 and 2 and the Figure 2 of Casciotti et al."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from edgecl.errors import EdgeclError
from edgecl.evaluation.metrics import continual
from edgecl.evaluation.protocols.clip_bench import PAPER_VARIANTS, Measurements, Settings
from edgecl.evaluation.protocols.clip_tasks import Outcome, Protocol
from edgecl.outputs.tables import markdown_table

Report = dict[str, Any]  # what --json prints
Spread = dict[str, Any]  # "mean", "sd" (None for a single value) and the "values"

# The jointly trained variant that each incremental one is compared with, for IM.
REFERENCES = {
    "plasticity": "joint",
    "no-plasticity": "joint",
    "float-statistics": "joint",
    "default": "default-joint",
    "adapt": "default-joint",
}
METRICS = {"bwt": "BWT", "fm": "FM", "im": "IM", "im_one_head": "IM, one-head reference"}
TARGET_ROWS = {
    "folds": "Cross-validation, taught as five tasks",
    "last_fold": "Last fold alone",
    "all_at_once": "Last fold, taught all at once",
    "reversed_tasks": "Last fold, tasks in reverse order",
    "quieter": "Last fold, 20 dB quieter",
    "few_clips": "Last fold, five clips a class",
}


def summarize(measured: Measurements, protocol: Protocol, settings: Settings) -> Report:
    """Return every figure with its spread over class orders (over folds, for cross-validation)."""
    outcomes = measured.outcomes
    report: Report = {
        "dataset": protocol.clip_set.name,
        "task_sizes": list(protocol.task_sizes),
        "seeds": list(settings.seeds),
        "variants": {
            name: _variant(runs, outcomes.get(REFERENCES.get(name, ""), []))
            for name, runs in outcomes.items()
        },
        "targets": {
            name: {test: _spread(values) for test, values in tests.items()}
            for name, tests in measured.targets.items()
        },
    }
    if set(outcomes) & set(PAPER_VARIANTS):
        report["network"] = {"width": settings.width, "bfloat16": settings.bfloat16}
    if {"plasticity", "float-statistics"} <= set(outcomes):
        report["quantization"] = _agreement(outcomes["plasticity"], outcomes["float-statistics"])
    return report


def _spread(values: Iterable[float]) -> Spread:
    values = list(values)
    return {"mean": fmean(values), "sd": stdev(values) if values[1:] else None, "values": values}


def _series(runs: Iterable[Sequence[float]]) -> list[Spread]:
    return [_spread(values) for values in zip(*runs, strict=True)]


def _variant(runs: list[Outcome], joints: list[Outcome]) -> dict[str, Any]:
    matrices = [run.matrix for run in runs if run.matrix]
    pairs = list(zip(matrices, joints, strict=False))
    series = {
        "overall": map(continual.overall, matrices),
        "previous": ([fmean(row[:-1]) for row in matrix[1:]] for matrix in matrices),
        "last": ([row[-1] for row in matrix] for matrix in matrices),
        "final": (matrix[-1] for matrix in matrices),
        "one_head": (run.one_head for run in runs),
        "bwt": map(continual.backward_transfer, matrices),
        "fm": map(continual.forgetting, matrices),
        "im": (continual.intransigence(m, [row[-1] for row in j.matrix]) for m, j in pairs),
        # The paper's values follow from this reference, which faces a harder question.
        "im_one_head": (continual.intransigence(m, joint.one_head) for m, joint in pairs),
        "fired": (run.fired for run in runs),
        "damped": (run.damped for run in runs),
    }
    summary: dict[str, Any] = {name: _series(values) for name, values in series.items()}
    return summary | {"matrices": matrices}


def _agreement(rounded: list[Outcome], exact: list[Outcome]) -> dict[str, Any]:
    pairs = list(zip(rounded, exact, strict=True))
    return {
        "protected_overlap": _series(
            [
                100 * len({*a} & {*b}) / len(b)
                for a, b in zip(one.protected, other.protected, strict=True)
            ]
            for one, other in pairs
        ),
        "accuracy_change": _spread(fmean(a.matrix[-1]) - fmean(b.matrix[-1]) for a, b in pairs),
        "bytes": rounded[0].statistics_bytes,
        "float_bytes": exact[0].statistics_bytes,
    }


def tables(report: Report) -> str:
    """Return the report as Markdown tables, which also read well in a terminal."""
    variants = report["variants"]
    tasks = [f"Task {task}" for task in range(len(report["task_sizes"]))]

    def rows(key: str, columns: int = 0, *prefix: str) -> list[list[str]]:
        return [
            [*prefix, name, *["-"] * (columns - len(each[key])), *map(_cell, each[key])]
            for name, each in variants.items()
            if each[key]
        ]

    layers = [
        [name, *(f"{a['mean']:.0f} ({b['mean']:.0f})" for a, b in both)]
        for name, each in variants.items()
        if name in ("plasticity", "float-statistics")
        for both in [zip(each["fired"], each["damped"], strict=True)]
    ]
    sections = [
        f"{report['dataset']}, class orders: {len(report['seeds'])}. "
        "Percentages, as mean ± standard deviation.",
        markdown_table(
            "Table 1. Task known: mean over the tasks so far (previous tasks, last task)",
            ["Variant", *tasks],
            [[name, *_stage_cells(each)] for name, each in variants.items() if each["overall"]],
        ),
        markdown_table(
            "Table 1, continued. One head over all classes so far",
            ["Variant", *tasks],
            rows("one_head", len(tasks)),
        ),
        markdown_table(
            "Table 2. Backward transfer, forgetting and intransigence",
            ["Metric", "Variant", *tasks[1:]],
            [row for key, title in METRICS.items() for row in rows(key, 0, title)],
        ),
        markdown_table(
            "Figure 2. Each task after the last stage", ["Variant", *tasks], rows("final")
        ),
        markdown_table(
            "Batches on which equation 4 held (kernel updates that were slowed)",
            ["Variant", *(f"Layer {n}" for n in range(1, max(map(len, layers), default=0)))],
            layers,
        ),
        markdown_table(
            "8-bit statistics against float",
            ["Measure", "Value"],
            _quantization_rows(report["quantization"]) if "quantization" in report else [],
        ),
        markdown_table(
            "The default learner, with one head over all classes",
            ["Test", *report["targets"]],
            [
                [title, *(_cell(tests[key]) for tests in report["targets"].values())]
                for key, title in TARGET_ROWS.items()
                if report["targets"]
            ],
        ),
    ]
    return "\n\n".join(filter(None, sections))


def _cell(spread: Spread) -> str:
    return f"{spread['mean']:z.1f}" + ("" if spread["sd"] is None else f" ± {spread['sd']:.1f}")


def _stage_cells(variant: dict[str, Any]) -> list[str]:
    later = zip(variant["overall"][1:], variant["previous"], variant["last"][1:], strict=True)
    return [
        _cell(variant["overall"][0]),
        *(f"{_cell(mean)} ({old['mean']:.1f}, {new['mean']:.1f})" for mean, old, new in later),
    ]


def _quantization_rows(agreement: dict[str, Any]) -> list[list[str]]:
    return [
        ["Protected kernels in common, last stage", _cell(agreement["protected_overlap"][-1])],
        ["Change in overall accuracy", _cell(agreement["accuracy_change"])],
        ["Bytes", f"{agreement['bytes']} against {agreement['float_bytes']}"],
    ]


def plot_tasks(report: Report, path: Path) -> None:
    """Draw Figure 2: each task's accuracy after the last stage, with its standard deviation."""
    from matplotlib.figure import Figure

    finals = {name: each["final"] for name, each in report["variants"].items() if each["final"]}
    if not finals:
        raise EdgeclError("common-head has no accuracy by task to plot. Add another --variant.")
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes, bar, tasks = figure.subplots(), 0.85 / len(finals), range(len(report["task_sizes"]))
    for index, (name, final) in enumerate(finals.items()):
        centres = [task + bar * (index - (len(finals) - 1) / 2) for task in tasks]
        means, errors = [task["mean"] for task in final], [task["sd"] or 0 for task in final]
        bars = axes.bar(centres, means, bar, yerr=errors, label=name)
        axes.bar_label(bars, fmt="%.0f", fontsize=7)
    axes.set_xticks(tasks, [f"Task {n}\n{report['task_sizes'][n]} classes" for n in tasks])
    axes.set(ylabel="Accuracy (%)", ylim=(0, 110), title=f"{report['dataset']} after the last task")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    try:
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise EdgeclError(f"Cannot write {path}: {error.strerror}. Give another --out.") from error
