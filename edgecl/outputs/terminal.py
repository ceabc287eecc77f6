"""Events as lines for people to read."""

from datetime import datetime

from edgecl.datasets.labels import printable
from edgecl.outputs.output import Output
from edgecl.runtime.events import Event, Step

BEARINGS = (
    "front",
    "front left",
    "left",
    "back left",
    "back",
    "back right",
    "right",
    "front right",
)
VERBS = {"start": "start", "update": "moved", "end": "end"}


class EventLog(Output):
    """One line an event on standard output."""

    def write(self, step: Step) -> None:
        for event in step.events:
            print(describe(event), flush=True)


def display_name(label: str | None) -> str:
    return "(untaught)" if label is None else printable(label)


def describe(event: Event) -> str:
    """Return an event's line. A live event also has the local time of day."""
    when = f"{event.time:7.1f} s"
    if event.utc is not None:
        when = f"{datetime.fromisoformat(event.utc).astimezone():%H:%M:%S} {when}"
    if event.type == "status":
        return f"{when}  {printable(' '.join(f'{event.status}: {event.message}'.split()))}"
    parts = [when, f"{VERBS[event.type]:5}", f"{display_name(event.label):14}"]
    parts.append("    " if event.label is None else f"{event.score:.2f}")
    if event.azimuth is not None:
        parts.append(f"{describe_direction(event.azimuth, event.elevation):27}")
    if event.onset is not None and event.offset is not None:
        parts.append(f"for {event.offset - event.onset:.1f} s")
    return "  ".join(parts).rstrip()


def describe_direction(azimuth_deg: float, elevation_deg: float | None) -> str:
    text = f"{round(azimuth_deg):+4d}° {BEARINGS[round(azimuth_deg / 45) % len(BEARINGS)]}"
    if elevation_deg is None or round(elevation_deg) == 0:
        return text
    return f"{text}, {abs(round(elevation_deg))}° {'up' if elevation_deg > 0 else 'down'}"
