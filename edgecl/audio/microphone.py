"""A microphone that outlives stalls and unplugs."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.connection import Captured, Connection
from edgecl.audio.devices import ANY_CHANNELS, Device, choose_device
from edgecl.audio.gaps import GapFinder
from edgecl.audio.geometry import preset_of_device
from edgecl.audio.inflow import POLL_S
from edgecl.audio.layouts import check_channels, count_channels, required_channels
from edgecl.audio.resample import check_rate
from edgecl.audio.source import Notice, Source, watch_for_dead_input
from edgecl.errors import EdgeclError

# Most hardware runs at 48 kHz, whatever PortAudio calls its default, so that is tried first.
BEST_RATE = 48_000
OTHER_RATES = (44_100, SAMPLE_RATE, 32_000, 96_000, 16_000, 22_050, 192_000, 8_000)
RETRY_S = 1


def devices() -> list[Device]:
    """Return the inputs that are plugged in now."""
    with closing(Connection(lambda: False)) as connection:
        return connection.devices()


class Microphone(Source):
    """Records from the device whose name contains `device`, and only ever from that one."""

    live = True

    def __init__(
        self,
        device: str | None = None,
        *,
        rate: int | None = None,
        channels: int | None = None,
        min_channels: int | None = None,
    ) -> None:
        if rate is not None:
            check_rate(rate)
        if channels is not None:
            check_channels(channels)
        self._connection = Connection(lambda: self.stopped)
        try:
            devices = self._connection.devices()
            self._device = chosen = choose_device(devices, device)
            self._twins = {d.name for d in devices if d.identity == chosen.identity} - {chosen.name}
            self.name, self.declared = chosen.name, chosen.format
            self.channels = _channels_to_open(chosen, channels, min_channels)
            rates = [rate] if rate else list(dict.fromkeys([BEST_RATE, chosen.rate, *OTHER_RATES]))
            self.rate = self._connection.record(chosen, self.channels, rates)
            self._server_source = self._connection.server_source
            if (behind := self._server_source) is not None:
                self.declared = preset_of_device(behind.name)
                real = replace(chosen, channels=behind.channels)
                self._reopen_with(_channels_to_open(real, channels, behind.channels))
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[FloatArray | Notice]:
        return watch_for_dead_input(self._items(), rate=self.rate, name=self.name)

    def close(self) -> None:
        self._connection.close()

    def _reopen_with(self, channels: int) -> None:
        if channels != self.channels:
            self.channels = channels
            if not self._reopen():
                raise EdgeclError(f"{self.name!r} went away while it was being opened. Try again.")

    def _reopen(self) -> bool:
        """Start afresh, and return whether it is the same microphone that now records."""
        self._connection.close()
        self._connection = Connection(lambda: self.stopped, server_source=self._server_source)
        device = find_again(self._device, self._connection.devices(), twins=self._twins)
        if device is None:
            return False
        self._connection.record(device, self.channels, [self.rate])
        return self._server_source in (None, self._connection.server_source)

    def _items(self) -> Iterator[FloatArray | Notice]:
        block = self._connection.read()
        last_arrival_s = time.monotonic()
        while True:
            gaps, next_frame = GapFinder(), 0
            while block is not None and not self.stopped:
                dropped_s = (block.first_frame - next_frame) / self.rate
                next_frame, last_arrival_s = block.first_frame + len(block.samples), block.arrival_s
                if lost_s := dropped_s + gaps.lost_s(block.arrival_s, next_frame / self.rate):
                    message = f"Lost {lost_s:.1f} s of audio: the computer did not keep up."
                    yield Notice("gap", message, lost_s, interrupts=True)
                yield block.samples
                block = self._connection.read()
            if self.stopped:
                return
            if self._connection.ended:
                yield Notice("disconnected", f"{self.name!r} is gone. Waiting for it.", 0, True)
            else:
                yield Notice("stalled", f"{self.name!r} sends nothing. Reopening it.", 0, True)
            if (block := self._reconnect()) is None:
                return
            lost_s = max(block.arrival_s - len(block.samples) / self.rate - last_arrival_s, 0)
            message = f"{self.name!r} is back after {lost_s:.1f} s."
            yield Notice("reconnected", message, lost_s, interrupts=True)

    def _reconnect(self) -> Captured | None:
        """Return the first block once the same device works again, or None after a stop."""
        while not self.stopped:
            with suppress(EdgeclError):
                if self._reopen() and (block := self._connection.read()):
                    return block
            self._connection.close()
            for _ in range(round(RETRY_S / POLL_S)):
                time.sleep(0 if self.stopped else POLL_S)
        return None


def find_again(lost: Device, devices: list[Device], *, twins: set[str]) -> Device | None:
    """Return `lost` under any card number, but none of the `twins` that were there beside it."""
    same = [d for d in devices if d.identity == lost.identity and d.name not in twins]
    return min(same, key=lambda device: device.name != lost.name, default=None)


def _channels_to_open(device: Device, asked: int | None, needed: int | None) -> int:
    if asked is not None and asked > device.channels:
        raise EdgeclError(
            f"{device.name!r} offers {count_channels(device.channels)}, but --channels is {asked}."
            "\nLeave it out, or choose another input from `edgecl devices`."
        )
    # Take all that hardware has, since the microphone may be on any of its inputs.
    usual = 1 if device.channels >= ANY_CHANNELS else device.channels
    return asked or min(needed or required_channels(device.format) or usual, device.channels)
