"""The device's events against the truth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

import numpy as np

from edgecl.arrays import BoolArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.datasets.labels import label_key
from edgecl.runtime.events import Event
from edgecl.spatial.directions import angle_deg, to_degrees, to_vector
from firmware_sim.scene import Truth
from firmware_sim.timeline import Run

GRACE_S = 1.0  # an event may start this long after its sound has stopped
AUDIBLE_SHARE = 0.5  # a sound is excused if an outage took more than the rest of it


@dataclass
class Detection:
    """One event, from start to end. `reports` are its start and its updates."""

    reports: list[Event]
    lag_s: float  # by which the board was behind at the start
    end_s: float

    @property
    def start(self) -> Event:
        return self.reports[0]

    def believed(self, time_s: float) -> Event:
        """Return the latest report by then, or else the first."""
        return next((event for event in reversed(self.reports) if event.time <= time_s), self.start)


@dataclass
class Outcome:
    """What became of one source."""

    truth: Truth
    due: Literal["due", "untaught", "during an outage"]
    detections: list[Detection] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        return "found" if self.detections else "missed" if self.due == "due" else self.due

    @property
    def delay_s(self) -> float | None:
        delays = (each.start.time + each.lag_s - self.truth.onset_s for each in self.detections)
        return min(delays, default=None)

    @property
    def angle_error_deg(self) -> float | None:
        errors = [_angle_error_deg(each, self.truth) for each in self.detections]
        return mean(errors)


def mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def match(run: Run, truths: Sequence[Truth]) -> tuple[list[Outcome], list[Detection]]:
    """Return each source's outcome, and the false events.

    An event belongs to the nearest source of its label that was sounding when it started.
    """
    outcomes, false = [Outcome(truth, _due(truth, run)) for truth in truths], []
    for detection in _detections(run):
        candidates = [
            outcome
            for outcome in outcomes
            if label_key(outcome.truth.label) == label_key(detection.start.label or "")
            and outcome.truth.onset_s < detection.start.time <= outcome.truth.offset_s + GRACE_S
        ]
        if candidates:
            best = min(
                candidates,
                key=lambda c: (_angle_error_deg(detection, c.truth) or 0, len(c.detections)),
            )
            best.detections.append(detection)
        else:
            false.append(detection)
    return outcomes, false


def _detections(run: Run) -> list[Detection]:
    found: dict[tuple[int, int | None], Detection] = {}
    for number, listening in enumerate(run.listenings):
        for event, lag_s in listening.events:
            if event.type == "start":
                found[number, event.id] = Detection([event], lag_s, event.time)
            elif event.type == "update":
                found[number, event.id].reports.append(event)
            elif event.type == "end":
                found[number, event.id].end_s = event.time
    return list(found.values())


def _due(truth: Truth, run: Run) -> Literal["due", "untaught", "during an outage"]:
    times_s = (truth.frames + 0.5) / TICKS_PER_S

    def within(spans: Sequence[tuple[float, float]]) -> BoolArray:
        starts, ends = np.reshape(spans, (-1, 2, 1)).transpose(1, 0, 2)
        return ((starts <= times_s) & (times_s < ends)).any(axis=0)

    key = label_key(truth.label)
    taught = within([each.span_s for each in run.listenings if key in map(label_key, each.labels)])
    if taught.mean() < AUDIBLE_SHARE:
        return "untaught"
    return "due" if (taught & ~within(run.outages)).mean() >= AUDIBLE_SHARE else "during an outage"


def _angle_error_deg(detection: Detection, truth: Truth) -> float | None:
    """Average over the source's frames within the event. A flat array is judged on azimuth."""
    if detection.start.azimuth is None:
        return None
    ends_s = (truth.frames + 1) / TICKS_PER_S
    during = (ends_s >= detection.start.time) & (ends_s <= detection.end_s)
    during[np.abs(ends_s - detection.start.time).argmin()] = True
    reports = [detection.believed(time_s) for time_s in ends_s[during]]
    told = to_vector([r.azimuth or 0 for r in reports], [r.elevation or 0 for r in reports])
    true = truth.directions[during]
    if detection.start.elevation is None:
        true = to_vector(to_degrees(true)[0], 0)
    return float(angle_deg(told, true).mean())
