"""The input devices, and choosing one by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from edgecl.audio.geometry import PRESETS, preset_of_device
from edgecl.audio.layouts import count_channels
from edgecl.errors import EdgeclError

CARD_NUMBER = re.compile(r"(?<=hw:)\d+(?=,\d+)")  # changes with a reboot or a replug
ADDRESS = re.compile(r"\s*\(hw:\d+,\d+\)")
ANY_CHANNELS = 32  # ALSA's software devices claim this many or more, whatever is behind them
NO_MICROPHONE = (
    "No microphone was found. Plug one in, check that no other program holds it, "
    "and on Linux that you are in the 'audio' group."
)


@dataclass(frozen=True)
class Device:
    index: int  # PortAudio's, which holds only until the devices change
    name: str
    channels: int  # the most that it offers
    rate: int  # the rate that it prefers
    default: bool = False

    @property
    def identity(self) -> str:
        """The name, without the part that a replug changes."""
        return CARD_NUMBER.sub("N", self.name)

    @property
    def format(self) -> str | None:
        """The array preset that its name declares."""
        return preset_of_device(self.name)

    @property
    def use(self) -> str:
        """What edgecl can do with it."""
        if self.format is not None:
            array = PRESETS[self.format]
            if self.channels >= array.device_channels:
                return f"listen; localize as {self.format}"
            fix = array.advice or "Check its driver"
            return f"listen; localize needs {count_channels(array.device_channels)}. {fix}"
        if self.channels >= ANY_CHANNELS:
            return "listen; localize with --format if the microphone behind it has the channels"
        if self.channels >= 4:
            return "listen; localize with --format"
        return "listen; localize with a geometry file" if self.channels > 1 else "listen"

    def to_dict(self) -> dict[str, object]:
        names = ("name", "channels", "rate", "default", "format", "use")
        return {name: getattr(self, name) for name in names}


def choose_device(devices: Sequence[Device], wanted: str | None) -> Device:
    """Return the one device whose name contains `wanted`, or the default. Never a substitute."""
    if not devices:
        raise EdgeclError(NO_MICROPHONE)
    if wanted is None:
        matches = [device for device in devices if device.default]
        problem = "No input is the default."
    else:
        matches = _matching(devices, wanted.strip().casefold())
        problem = f"No input is named {wanted!r}. It may be unplugged, or held by another program."
    if len({device.name for device in matches}) == 1:
        return matches[0]  # Windows lists one device once for each of its audio interfaces
    if matches:
        problem = f"{wanted!r} fits {len(matches)} inputs."
    names = "".join(f"\n  {device.name!r}" for device in matches or devices)
    raise EdgeclError(f"{problem}\nGive --device a part of one of these names:{names}")


def _matching(devices: Sequence[Device], text: str) -> list[Device]:
    if text.isdigit() and len(text) < 3:
        return []  # meant as an index, it would match the card number of some other device
    exact = [device for device in devices if text == device.name.casefold()]
    partial = [device for device in devices if text in device.name.casefold()]
    if exact or partial or not ADDRESS.sub("", text):
        return exact or partial
    moved = CARD_NUMBER.sub("n", text)
    named = ADDRESS.search(text) is not None  # a bare address names nothing once it has changed
    return [device for device in devices if named and moved in device.identity.casefold()]
