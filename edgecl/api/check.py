"""The clap check: is the microphone what, and where, the options say?"""

from collections.abc import Callable, Iterator
from pathlib import Path

from edgecl.arrays import FloatArray
from edgecl.audio.layouts import required_channels, spatial_layout
from edgecl.audio.resample import Resampler
from edgecl.audio.source import Source, blocks_only
from edgecl.audio.sources import open_source
from edgecl.errors import EdgeclError
from edgecl.spatial.claps import ClapFinder
from edgecl.spatial.diagnosis import PLACES, ClapLocator, Diagnosis, diagnose
from edgecl.spatial.mounting import Mounting

PATIENCE_S = 30  # time to walk round the microphone
REQUESTS = (
    "Stand a metre or two from the microphone, where the front (0 degrees) should be. Clap once.",
    "Go a quarter turn anticlockwise, seen from above, to the microphone's left. Clap once.",
    "Clap once directly above the microphone. If you cannot reach, just wait.",
)


def check(
    source: str | Path | None = None,
    *,
    format: str | Path | None = None,
    device: str | None = None,
    yaw: float = 0,
    upside_down: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> Diagnosis:
    """Judge claps from the front, the left and above, in a file or at the microphone (None).

    A file may leave out the clap from above. At the microphone, `say` asks for each clap.
    """
    mounting = Mounting(yaw, upside_down)
    with open_source(source, device=device, min_channels=required_channels(format)) as audio:
        layout = spatial_layout(
            format, channels=audio.channels, declared=audio.declared, name=audio.name
        )
        locator = ClapLocator(layout)
        places = len(PLACES) if locator.knows_elevation else 2
        sounds = _guided(audio, places, say) if source is None else _recorded(audio)
    return diagnose(sounds[:places], locator, mounting)


def _guided(audio: Source, places: int, say: Callable[[str], None]) -> list[FloatArray]:
    sounds: list[FloatArray] = []
    waited_s = 0.0
    say(REQUESTS[0])
    for seconds, claps in _listen(audio):
        waited_s += seconds
        if claps:
            sounds.append(claps[0])
            if len(sounds) == places:
                break
            waited_s = 0
            say(f"Heard it. {REQUESTS[len(sounds)]}")
        elif waited_s > PATIENCE_S:
            if len(sounds) < 2:
                raise EdgeclError(
                    f"{audio.name!r} heard no clap in {PATIENCE_S} s.\n"
                    "Check its mute and gain, quieten the room, and clap sharply."
                )
            break
    return sounds


def _recorded(audio: Source) -> list[FloatArray]:
    sounds: list[FloatArray] = []
    for _, claps in _listen(audio):
        sounds += claps
        if len(sounds) > len(PLACES):
            break
    if not 2 <= len(sounds) <= len(PLACES):
        found = "more than 3 claps" if sounds[1:] else "only 1 clap" if sounds else "no claps"
        raise EdgeclError(
            f"{audio.name!r} has {found}.\nRecord one from the front, one from the left and, "
            "if you can, one from above, at least a second apart in a quiet room."
        )
    return sounds


def _listen(audio: Source) -> Iterator[tuple[float, list[FloatArray]]]:
    """Yield each block's length in seconds, and the claps that it completed."""
    resampler, finder = Resampler(audio.rate, audio.channels), ClapFinder(audio.channels)
    for block in blocks_only(audio):
        yield len(block) / audio.rate, finder.push(resampler.push(block))
    yield 0, finder.flush()
