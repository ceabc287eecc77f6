"""A SELD benchmark's results as tables, the first two being those of Pandey et al."""

from edgecl.evaluation.metrics.seld import SCORE_HEADINGS, Scores
from edgecl.evaluation.protocols.seld_bench import DEFAULT, STREAMED, Report
from edgecl.outputs.tables import markdown_table


def tables(report: Report) -> str:
    systems, old = report["systems"], report["old"]
    streams = {name: systems[name] for name in (STREAMED, DEFAULT) if name in systems}
    heading = (
        f"Scenes of the {report['split']} split: {report['scenes']}. "
        f"Classes: {old}, then {len(report['classes']) - old}. DCASE 2022 scoring."
    )
    if report["sweep"]:
        heading += (
            f"\nCRNN epochs: {report['epochs']} from scratch, {report['added_epochs']} to add."
        )
    sections = [
        markdown_table(
            "Table I. All classes",
            ["System", *SCORE_HEADINGS, "CPU time by stage (s)"],
            [
                [name, *Scores(**system["overall"]).cells(), _times(system.get("cpu_s", []))]
                for name, system in systems.items()
            ],
        ),
        markdown_table(
            "Table II. F (%) on the old and the new classes",
            ["System", "Old, before adding", "Old", "New", "Overall"],
            [
                [name, *(_f(system[part]) for part in ("old_before", "old", "new", "overall"))]
                for name, system in systems.items()
            ],
        ),
        markdown_table(
            "F (%) by class",
            ["Class", *systems],
            [
                [name, *(_f(system["classes"][name]) for system in systems.values())]
                for name in report["classes"]
            ],
        ),
        markdown_table(
            "F (%) by lambda",
            ["Method", "Lambda", "Old", "New", "Overall"],
            [
                [method, weight, *(_f(point[part]) for part in ("old", "new", "overall"))]
                for method, points in report["sweep"].items()
                for weight, point in points.items()
            ],
        ),
        markdown_table(
            "Mean L2 norm of a class's weights in the last layer",
            ["System", "Old", "New"],
            [
                [name, *(f"{sum(part) / len(part):.2f}" for part in (norms[:old], norms[old:]))]
                for name, system in systems.items()
                if (norms := system.get("weight_norms"))
            ],
        ),
        *(
            markdown_table(
                f"{name}, by condition",
                ["Condition", *SCORE_HEADINGS],
                [[part, *Scores(**each).cells()] for part, each in system["conditions"].items()],
            )
            for name, system in streams.items()
        ),
    ]
    return "\n\n".join([heading, *filter(None, sections)])


def _f(scores: Report | None) -> str:
    return "-" if scores is None else f"{100 * scores['f']:.1f}"


def _times(seconds: list[float]) -> str:
    return " + ".join(f"{each:.0f}" for each in seconds) or "-"
