"""One life of the capture process, seen from outside."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio import capture
from edgecl.audio.devices import Device
from edgecl.audio.inflow import Inflow
from edgecl.audio.layouts import count_channels
from edgecl.audio.sound_server import Route, ServerSource
from edgecl.errors import EdgeclError

REPLY_PATIENCE_S = 15  # a small board probes its sound cards for a few seconds
STALL_S = 2  # forty blocks overdue
SOURCE_VARIABLES = ("PULSE_SOURCE", "PIPEWIRE_NODE")  # each server's ALSA plugin reads its own


@dataclass(frozen=True)
class Captured:
    arrival_s: float  # on the monotonic clock
    first_frame: int
    samples: FloatArray


class Connection:
    """Lists the devices as they are now, and records from one. Closing it never hangs."""

    def __init__(
        self, stopped: Callable[[], bool], *, server_source: ServerSource | None = None
    ) -> None:
        self._route: Route | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", capture.__file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA complains at length about devices that nobody wants
            env=os.environ | dict.fromkeys(SOURCE_VARIABLES, server_source.name)
            if server_source
            else None,
        )
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        self._requests = self._process.stdin
        with self._process.stdout as output:
            self._inflow = Inflow(output.fileno(), stopped)

    @property
    def ended(self) -> bool:
        """Whether the device has gone, as opposed to having fallen silent."""
        return self._inflow.ended or (self._route is not None and self._route.moved)

    @property
    def server_source(self) -> ServerSource | None:
        """The source that a sound server gave the recording, if one is in between."""
        return self._route.source if self._route else None

    def devices(self) -> list[Device]:
        """Call this once, first."""
        reply = self._reply()
        if "missing" in reply:
            raise EdgeclError(
                f"The microphone needs the PortAudio library ({reply['missing']}).\n"
                "On Debian, Ubuntu or Raspberry Pi OS, run: sudo apt install libportaudio2\n"
                "Files and standard input work without it."
            )
        return [
            Device(
                index,
                entry["name"],
                channels=entry["max_input_channels"],
                rate=round(entry["default_samplerate"]),
                default=index == reply["default"],
            )
            for index, entry in enumerate(reply["devices"])
            if entry["max_input_channels"]
        ]

    def record(self, device: Device, channels: int, rates: Sequence[int]) -> int:
        """Start recording at the first of `rates` that the device accepts, and return it."""
        request = {"index": device.index, "channels": channels, "rates": rates}
        with suppress(BrokenPipeError):  # the missing reply tells the user
            self._requests.write(json.dumps(request).encode() + b"\n")
        reply = self._reply()
        if "error" in reply:
            raise EdgeclError(
                f"Cannot open {device.name!r} with {count_channels(channels)} at "
                f"{', '.join(map(str, rates))} Hz: {reply['error']}\nClose any program that is "
                "using it, and compare --rate and --channels with `edgecl devices`."
            )
        self._channels = channels
        if "(hw:" not in device.name:
            self._route = Route(self._process.pid)
        return reply["rate"]

    def read(self) -> Captured | None:
        """Return the next block, or None after an unplug, a stall or a stop."""
        header = self._inflow.read(capture.BLOCK.size, patience_s=STALL_S)
        if len(header) < capture.BLOCK.size:
            return None
        arrival_s, first_frame, frames = capture.BLOCK.unpack(header)
        size = frames * self._channels * np.float32().itemsize
        data = self._inflow.read(size, patience_s=STALL_S)
        if len(data) < size or self.ended:
            return None
        samples = np.nan_to_num(np.frombuffer(data, np.float32), posinf=0, neginf=0)
        return Captured(arrival_s, first_frame, samples.reshape(frames, self._channels))

    def close(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # a stuck driver can hold even a killed process
            self._process.wait(STALL_S)
        self._requests.close()
        self._inflow.close()
        if self._route is not None:
            self._route.close()

    def _reply(self) -> dict[str, Any]:
        length = self._inflow.read(capture.LENGTH.size, patience_s=REPLY_PATIENCE_S)
        with suppress(ValueError):
            size = int.from_bytes(length, "little")
            return json.loads(self._inflow.read(size, patience_s=REPLY_PATIENCE_S))
        raise EdgeclError(
            f"The sound system {'failed to start' if self.ended else 'does not answer'}.\n"
            "Restart PulseAudio or PipeWire if you use one, and check that `arecord -l` works."
        )
