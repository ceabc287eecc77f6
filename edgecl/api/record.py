"""Recording a lesson at the microphone."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.blocks import TickBuffer
from edgecl.audio.clock import TICKS_PER_S
from edgecl.audio.layouts import mono_layout, required_channels
from edgecl.audio.resample import Resampler
from edgecl.audio.source import Source, blocks_only
from edgecl.audio.sources import open_source
from edgecl.errors import EdgeclError
from edgecl.outputs.guide import Guide
from edgecl.runtime.reporter import level_db
from edgecl.teaching.collector import ROOM_TICKS, Collector
from edgecl.teaching.lesson import MOST_TAKES
from edgecl.teaching.recordings import Recording

EXAMPLES = 5
PATIENCE_S, BACKGROUND_S = 90, 20  # how long to record when nothing else says
MAX_SECONDS = 600  # it is all held in memory
DEAD_TICKS = 20 * TICKS_PER_S  # a noise gate gives zeros too, but only until the first sound
CLIPPED = 0.99

_log = logging.getLogger(__name__)


def record(
    label: str | None,
    guide: Guide,
    *,
    device: str | None,
    format: str | Path | None,
    seconds: float | None,
    examples: int | None,
) -> list[Recording]:
    """Record examples of a sound and the room around them, or for None the background.

    It stops after `seconds` or at `examples`, whichever comes first.
    """
    if seconds is not None and not 1 <= seconds <= MAX_SECONDS:
        raise EdgeclError(f"--seconds is {seconds:g}, but must be from 1 to {MAX_SECONDS}.")
    if examples is not None and not 1 <= examples <= MOST_TAKES:
        raise EdgeclError(f"--examples is {examples}, but must be from 1 to {MOST_TAKES}.")
    wanted = None if label is None else examples or (None if seconds else EXAMPLES)
    lead = 0 if label is None else ROOM_TICKS
    usual_s = BACKGROUND_S if label is None else min(PATIENCE_S + 5 * (wanted or 0), MAX_SECONDS)
    last = lead + round((seconds or usual_s) * TICKS_PER_S)
    collector = Collector()
    with open_source(None, device=device, min_channels=required_channels(format)) as source:
        guide.say("Recording the sounds to ignore." if label is None else "Listening to the room.")
        for tick in _ticks(source, format):
            collector.push(tick)
            if label is not None and collector.ticks == lead:
                guide.say(f"Now make the sound of {label!r}, with a pause after each time.")
            found = None if label is None else collector.count
            left_s = (last - collector.ticks) / TICKS_PER_S
            guide.meter(level_db(tick), found, wanted, left_s)
            hopeless = collector.dead and collector.ticks >= DEAD_TICKS
            if hopeless or collector.ticks >= last or (wanted and collector.count >= wanted):
                break
    if collector.dead:
        raise EdgeclError(f"{source.name!r} gave no signal. Check its mute, gain and cable.")
    if label is None:
        return [Recording(None, collector.everything())]
    takes, room = collector.examples()[:wanted], collector.room()
    if not takes:
        raise EdgeclError(
            f"{source.name!r} heard nothing above the room's noise, so nothing was learned.\n"
            "Move closer or raise the gain. Start a steady sound only after you are asked to."
        )
    if collector.unbroken:
        _log.warning(
            "Nothing stood out, so the steady sound that was there all along is taken for %r.\n"
            "If that was only the room, run `edgecl forget` or `edgecl undo`.",
            label,
        )
    if wanted and len(takes) < wanted:
        _log.warning("Time ran out after %d of %d examples.", len(takes), wanted)
    return [Recording(label, x) for x in takes] + ([] if room is None else [Recording(None, room)])


def _ticks(source: Source, format: str | Path | None) -> Iterator[FloatArray]:
    layout = mono_layout(
        format, channels=source.channels, declared=source.declared, name=source.name
    )
    resampler, buffer, warned = Resampler(source.rate), TickBuffer(), False
    for block in blocks_only(source):
        if not warned and np.abs(block - block.mean(axis=0)).max(initial=0) >= CLIPPED:
            warned = True
            _log.warning("The microphone is clipping. Lower its gain or move away.")
        yield from buffer.push(resampler.push(layout.apply(block)))[..., 0]
