"""A simulation as a picture: the room from above, beside the timeline."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edgecl.audio.clock import TICK_S
from edgecl.datasets.labels import printable
from edgecl.outputs.plot import Mark, draw_marks
from edgecl.spatial.directions import to_degrees
from firmware_sim.scenario import Scenario
from firmware_sim.scoring import Detection, Outcome


def draw(scenario: Scenario, outcomes: Sequence[Outcome], false: Sequence[Detection]) -> Figure:
    figure = Figure(figsize=(15, 8), layout="constrained")
    axes = figure.subplot_mosaic("RC;RA;RE", width_ratios=[1, 2.2], height_ratios=[2, 3, 1.5])
    panels = [axes[name] for name in "CAE"]
    detections = [*false, *(each for outcome in outcomes for each in outcome.detections)]
    heard = [
        Mark(time_s, told.label, *np.array([told.azimuth, told.elevation], float).tolist())
        for detection in detections
        for time_s in np.arange(detection.start.time, detection.end_s + TICK_S / 2, TICK_S).tolist()
        for told in [detection.believed(time_s)]
    ]
    truth = [
        Mark((frame + 0.5) * TICK_S, source.label, *angles)
        for source in (outcome.truth for outcome in outcomes)
        for frame, *angles in zip(source.frames, *to_degrees(source.directions), strict=True)
    ]
    draw_marks(panels, heard, truth)
    _draw_happenings(panels, scenario)
    _draw_room(axes["R"], scenario)
    return figure


def _draw_happenings(panels: Sequence[Axes], scenario: Scenario) -> None:
    notes = {lesson.at_s: "teach" for lesson in scenario.teach}
    for axes in panels:
        axes.set_xlim(-0.01 * scenario.seconds, scenario.seconds)
        for at_s in notes:
            axes.axvline(at_s, color="0.3", linestyle="--", linewidth=1)
        for fault in scenario.fault:
            axes.axvspan(fault.at_s, fault.at_s + fault.seconds, color="0.5", alpha=0.2, lw=0)
    for fault in scenario.fault:
        notes[fault.at_s] = f"{notes.get(fault.at_s, '')}\n{fault.kind}".strip()
    panels[0].secondary_xaxis("top").set_xticks(list(notes), list(notes.values()))


def _draw_room(axes: Axes, scenario: Scenario) -> None:
    """Draw with x up the page and y to the left, as the microphone sees it."""
    places: dict[tuple[float, float], list[str]] = {}
    for source in scenario.source:
        x, y, _ = source.position_m
        places.setdefault((y, x), []).append(printable(source.name))
        if source.to_m:
            arrow = {"arrowstyle": "->", "color": "tab:blue"}
            axes.annotate("", (source.to_m[1], source.to_m[0]), (y, x), arrowprops=arrow)
    x, y, _ = scenario.microphone.position_m
    for place, names in [*places.items(), ((y, x), ["microphone"])]:
        axes.plot(*place, "k^" if place == (y, x) else "C0o", markersize=9)
        text = "\n".join(dict.fromkeys(names))
        axes.annotate(
            text, place, (0, 9), textcoords="offset points", ha="center", parse_math=False
        )
    length_m, width_m, _ = scenario.room.size_m
    axes.set(xlim=(width_m, 0), ylim=(0, length_m), xlabel="y (m)", ylabel="x (m)", aspect="equal")
    axes.set_title("Simulated room, from above")
