"""The live view of `localize`: a compass and level meters, under the scrolling event log."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.text import Text

from edgecl.outputs.meter import level_meter
from edgecl.outputs.output import Output
from edgecl.outputs.terminal import describe, describe_direction, display_name
from edgecl.runtime.events import Event, Step

RADIUS_ROWS = 5
RADIUS_COLUMNS = 2 * RADIUS_ROWS  # a character is twice as tall as it is wide
CENTRE_ROW, CENTRE_COLUMN = RADIUS_ROWS + 1, RADIUS_COLUMNS + len("left ")
DIAL_ROWS, DIAL_COLUMNS = 2 * CENTRE_ROW + 1, 2 * CENTRE_COLUMN + len("t   ")
METER_PERIOD_S = 0.25  # drawing costs more than hearing, so levels alone redraw less often
COLOURS = ("cyan", "yellow", "magenta", "green", "red")


class Compass(Output):
    """Shows where the open events are, seen from above with the front at the top."""

    def __init__(self) -> None:
        self._live = Live(
            console=Console(),
            auto_refresh=False,
            transient=True,
            redirect_stderr=sys.stderr.isatty(),
        )
        self._open: dict[int, Event] = {}
        self._levels_db: dict[int, float] = {}
        self._shown = Text()
        self._shown_s = -math.inf

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def write(self, step: Step) -> None:
        for event in step.events:
            if event.type == "end":
                self._open.pop(event.id or 0, None)
            elif event.type != "status":
                self._open[event.id or 0] = event
            if event.type != "update":
                self._live.console.print(Text(describe(event)))
        if step.frames:
            self._levels_db = {sound.id: sound.level_db for sound in step.frames[-1].sounds}
        if step.events or step.time - self._shown_s >= METER_PERIOD_S:
            picture = draw(list(self._open.values()), self._levels_db, input_db=step.level_db)
            if picture != self._shown:
                self._live.update(picture, refresh=True)
            self._shown, self._shown_s = picture, step.time

    def close(self) -> None:
        self._live.stop()


def draw(events: Sequence[Event], levels_db: Mapping[int, float], *, input_db: float) -> Text:
    """Return the dial, with a legend of `events` beside it. `levels_db` is by event id."""
    dial = [[(" ", "")] * DIAL_COLUMNS for _ in range(DIAL_ROWS)]

    def put(row: int, column: int, text: str, style: str) -> None:
        dial[row][column : column + len(text)] = [(character, style) for character in text]

    for azimuth_deg in range(0, 360, 6):
        put(*_cell(azimuth_deg, 1.0), "·", "")
    put(0, CENTRE_COLUMN - 2, "front", "")
    put(DIAL_ROWS - 1, CENTRE_COLUMN - 2, "back", "")
    put(CENTRE_ROW, 0, "left", "")
    put(CENTRE_ROW, CENTRE_COLUMN + RADIUS_COLUMNS + 2, "right", "")
    legend = [(f"input {level_meter(input_db)}", ""), ("", "")]
    for event in events:
        identity, azimuth = event.id or 0, event.azimuth or 0.0
        mark, colour = chr(ord("A") + (identity - 1) % 26), COLOURS[identity % len(COLOURS)]
        for step in range(1, RADIUS_COLUMNS, 2):
            put(*_cell(azimuth, step / RADIUS_COLUMNS), "•", colour)
        put(*_cell(azimuth, 1.0), mark, f"bold reverse {colour}")
        where = describe_direction(azimuth, event.elevation).strip()
        legend.append((f"{mark}  {display_name(event.label)}  {where}", f"bold {colour}"))
        legend.append((f"      {level_meter(levels_db.get(identity))}", colour))
    put(CENTRE_ROW, CENTRE_COLUMN, "+", "")
    picture = Text(no_wrap=True, overflow="ellipsis")
    for row, beside in zip(dial, legend + [("", "")] * DIAL_ROWS, strict=False):
        picture.append_tokens([("\n", ""), *row, beside])
    return picture


def _cell(azimuth_deg: float, distance: float) -> tuple[int, int]:
    azimuth = math.radians(azimuth_deg)
    return (
        CENTRE_ROW - round(distance * RADIUS_ROWS * math.cos(azimuth)),
        CENTRE_COLUMN - round(distance * RADIUS_COLUMNS * math.sin(azimuth)),
    )
