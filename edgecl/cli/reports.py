"""Results as text for people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from edgecl.datasets.labels import printable
from edgecl.outputs.tables import markdown_table

if TYPE_CHECKING:
    from edgecl.api.classify import Result
    from edgecl.api.demo import Demonstration
    from edgecl.api.info import ModelInfo, SoundInfo
    from edgecl.api.learn import Learned

RECALL_NOTE = "Under each command is the share of held-out examples that it recognised."
UNTESTED_NOTE = "A sound with one example cannot be tested. Teach it a few more."
WEAK_RECALL = 0.6
SAME_ONSET_S, SAME_AZIMUTH_DEG = 1.0, 30  # so near, the demo's table pairs what it found and played


def result_text(result: Result) -> str:
    verdict = result.label if result.known else f"unknown (nearest: {result.label})"
    return printable(f"{result.file}: {verdict}  {result.score:.2f}")


def labels_text(about: ModelInfo) -> str:
    return f"The model knows {_names(about.labels) or 'no sounds'}."


def info_text(about: ModelInfo) -> str:
    lines = [
        printable(f"{about.path}: {about.size_bytes / 1e6:.1f} MB, format {about.format_version}"),
        *(f"Task {name!r}: {_names(labels)}" for name, labels in about.tasks.items()),
        f"Examples of background: {about.background_examples}",
    ]
    return "\n".join(lines) + "\n\n" + (_sounds_table(about.sounds) or labels_text(about))


def learned_text(learned: Learned) -> str:
    sounds = [sound for sound in learned.model.sounds if sound.label in learned.labels]
    parts = [_sounds_table(sounds) or "Learned to ignore that."]
    recalls = {sound.label: sound.recall["listen"] for sound in sounds}
    if weak := [
        name for name, share in recalls.items() if share is not None and share < WEAK_RECALL
    ]:
        parts.append(f"More examples would help: {_names(weak)}.")
    if learned.weakened:
        parts.append(
            f"Now recognised less well: {_names(learned.weakened)}. "
            "Add examples of those, or run `edgecl undo`."
        )
    elif len(learned.model.labels) > len(sounds):
        parts.append("The sounds that it knew before still pass.")
    return "\n".join([*parts, f"Saved {learned.model.path!r}."])


def demo_text(demo: Demonstration) -> str:
    left, rows = list(demo.found), []
    for played in demo.played:
        name = played.label + ("" if played.label in demo.taught else " (never taught)")
        near = [
            event
            for event in left
            if abs((event.onset or 0) - played.onset) < SAME_ONSET_S
            and abs((event.azimuth or 0) - played.azimuth) < SAME_AZIMUTH_DEG
        ][:1]
        left = [event for event in left if event not in near]
        found = (
            _place(near[0].label, near[0].onset, near[0].azimuth, near[0].elevation)
            if near
            else ["nothing", "", "", ""]
        )
        rows.append([*_place(name, played.onset, played.azimuth, played.elevation), *found])
    rows += [
        ["nothing", "", "", "", *_place(x.label, x.onset, x.azimuth, x.elevation)] for x in left
    ]
    header = ["Played", "at", "azimuth", "elevation", "Found", "at", "azimuth", "elevation"]
    return markdown_table("What was played, and what edgecl found:", header, rows)


def _place(
    label: str | None, onset: float | None, azimuth: float | None, elevation: float | None
) -> list[str]:
    return [str(label), f"{onset:.1f} s", *(f"{round(x or 0):+d}°" for x in (azimuth, elevation))]


def _sounds_table(sounds: Sequence[SoundInfo]) -> str:
    if not sounds:
        return ""
    rows = [
        [
            sound.label,
            str(sound.examples),
            *("untested" if share is None else f"{share:.0%}" for share in sound.recall.values()),
            sound.resembles or "",
        ]
        for sound in sounds
    ]
    table = markdown_table(RECALL_NOTE, ["Sound", "Examples", *sounds[0].recall, "Resembles"], rows)
    return table + "\n" + (f"\n{UNTESTED_NOTE}" if any("untested" in x[2:5] for x in rows) else "")


def _names(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels))
