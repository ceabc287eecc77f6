import numpy as np
import pytest

from edgecl.runtime.events import Event
from edgecl.spatial.directions import to_vector
from firmware_sim.device import Listening
from firmware_sim.report import as_text, build_report
from firmware_sim.scenario import Board, Expectations, Microphone, Room, Scenario
from firmware_sim.scene import Truth
from firmware_sim.scoring import match
from firmware_sim.timeline import Run, Teaching


def truth(label, at_s, azimuth):
    return Truth(label, np.arange(10) + 10 * at_s, to_vector(np.full(10, azimuth), 40))


def detection(number, label, at_s, azimuth):
    kinds = (("start", at_s), ("end", at_s + 1))
    return [(Event(kind, time, number, label, 0.9, azimuth), 0.1) for kind, time in kinds]


def report_on(run, truths, **settings):
    scenario = Scenario(30, Room((5, 4, 3)), Microphone((2, 2, 1)), **settings)
    return build_report(scenario, run, *match(run, truths))


def test_the_figures_are_those_worked_out_by_hand():
    truths = [truth("dog", 1, 90), truth("dog", 1, -90), truth("Dog", 5, 0)]
    truths += [truth("owl", 10, 0), truth("dog", 20, 0)]
    events = [*detection(1, "dog", 1.2, -80), *detection(2, "dog", 1.4, 70)]
    events += detection(3, "dog", 10.5, 0)
    listening = Listening((0, 30), ("dog",), events, [25.0], busy_s=3, memory_mb=90)
    run = Run([Teaching(0, ["dog"], 9, 200)], [listening], outages=[(19, 22)])
    limits = Expectations(recall=0.6, false_events=0, angle_error_deg=16, missed_deadlines=0)
    report = report_on(run, truths, expect=limits, board=Board(memory_mb=150))
    verdicts = [source["verdict"] for source in report["sources"]]
    assert verdicts == ["found", "found", "missed", "untaught", "during an outage"]
    figures = [report[name] for name in ("recall", "angle_error_deg", "delay_s", "load")]
    assert figures == pytest.approx([2 / 3, 15, 0.4, 0.1], abs=1e-3)
    failed = [failure.split()[0] for failure in report["failures"]]
    assert failed == ["false_events", "missed_deadlines", "peak_memory_mb"]
    assert "10.5 s  false event: dog" in as_text(report)


def test_a_figure_that_cannot_be_measured_and_a_damaged_model_both_fail():
    run = Run([Teaching(0, ["dog"], model_survived=False)], [], [])
    report = report_on(run, [truth("dog", 1, 0)], expect=Expectations(recall=0.5))
    assert report["failures"] == [
        "recall is unknown, but should be at least 0.5",
        "the power cut at 0 s damaged the model",
    ]
