"""A simulation's figures and its verdict, as data and as text."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from edgecl.datasets.labels import printable
from firmware_sim.scenario import Scenario
from firmware_sim.scoring import Detection, Outcome, mean
from firmware_sim.timeline import Run

Report = dict[str, Any]


def build_report(
    scenario: Scenario, run: Run, outcomes: Sequence[Outcome], false: Sequence[Detection]
) -> Report:
    """Return what `--json` prints. A figure that could not be measured is None."""
    due = [outcome for outcome in outcomes if outcome.due == "due"]
    listened_s = sum(each.span_s[1] - each.span_s[0] for each in run.listenings)
    listening_mb = max((each.memory_mb for each in run.listenings), default=0)
    figures = {
        "recall": mean([bool(outcome.detections) for outcome in due]),
        "false_events": len(false),
        "repeated_events": sum(len(outcome.detections[1:]) for outcome in outcomes),
        "angle_error_deg": mean([outcome.angle_error_deg for outcome in due]),
        "delay_s": mean([outcome.delay_s for outcome in due]),
        "missed_deadlines": sum(len(each.overflows_s) for each in run.listenings),
        "load": sum(each.busy_s for each in run.listenings) / listened_s if listened_s else None,
        "listening_memory_mb": round(listening_mb),
        "peak_memory_mb": round(max([listening_mb, *(t.memory_mb or 0 for t in run.teachings)])),
    }
    limits = asdict(scenario.expect) | {"peak_memory_mb": scenario.board.memory_mb}
    failures = [
        f"{name} is {_text(figures[name])}, but should be {_bound(name, limit)}"
        for name, limit in limits.items()
        if limit is not None and not _meets(name, figures[name], limit)
    ]
    failures += [
        f"the power cut at {teaching.at_s:g} s damaged the model"
        for teaching in run.teachings
        if teaching.model_survived is False
    ]
    return {
        "passed": not failures,
        "failures": failures,
        **{name: _rounded(value) for name, value in figures.items()},
        "limits": {name: limit for name, limit in limits.items() if limit is not None},
        "assumed_board": asdict(scenario.board),
        "teaching": [asdict(teaching) for teaching in run.teachings],
        "faults": [
            {"kind": fault.kind, "at_s": fault.at_s, "seconds": fault.seconds}
            for fault in scenario.fault
        ],
        "sources": [
            {
                "label": outcome.truth.label,
                "onset_s": outcome.truth.onset_s,
                "verdict": outcome.verdict,
                "delay_s": _rounded(outcome.delay_s),
                "angle_error_deg": _rounded(outcome.angle_error_deg),
            }
            for outcome in outcomes
        ],
        "false": [{"label": d.start.label, "time_s": _rounded(d.start.time)} for d in false],
    }


def as_text(report: Report) -> str:
    board = report["assumed_board"]
    lines = [
        f"Simulated. Assumed board: {board['name']} "
        f"(measured CPU time × {board['slowdown']:g}, {board['buffer_s']:g} s buffer).",
        "",
        *(
            f"{time_s:6.1f} s  {text}"
            for time_s, text in sorted(_story(report), key=lambda x: x[0])
        ),
        "",
    ]
    for name, value in report.items():
        if not isinstance(value, bool | list | dict):
            limit = report["limits"].get(name)
            wanted = "" if limit is None else f"({_bound(name, limit)})"
            lines.append(f"{name:20} {_text(value):>8}  {wanted}".rstrip())
    lines += ["", *([f"FAILED: {failure}" for failure in report["failures"]] or ["Passed."])]
    return "\n".join(map(printable, lines))


def _story(report: Report) -> list[tuple[float, str]]:
    story = [
        (fault["at_s"], f"{fault['kind']} for {fault['seconds']:g} s") for fault in report["faults"]
    ]
    for task in report["teaching"]:
        result = f"{task['board_s']} s on the board"
        if task["model_survived"] is not None:
            fate = "intact" if task["model_survived"] else "lost"
            result = f"killed while saving; the old model is {fate}"
        story.append((task["at_s"], f"teach {', '.join(task['labels']) or 'background'}: {result}"))
    for source in report["sources"]:
        text = f"{source['label']}: {source['verdict']}"
        if source["delay_s"] is not None:
            text += f" after {source['delay_s']:.2f} s"
        if source["angle_error_deg"] is not None:
            text += f", {source['angle_error_deg']:.0f}° off"
        story.append((source["onset_s"], text))
    return story + [
        (event["time_s"], f"false event: {event['label']}") for event in report["false"]
    ]


def _meets(name: str, value: float | None, limit: float) -> bool:
    return value is not None and (value >= limit if name == "recall" else value <= limit)


def _bound(name: str, limit: float) -> str:
    return f"at {'least' if name == 'recall' else 'most'} {limit:g}"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _text(value: float | None) -> str:
    return "unknown" if value is None else f"{_rounded(value):g}"
