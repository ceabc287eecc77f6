"""The only code that touches PortAudio. It runs as a small process of its own.

PortAudio hangs when a sound server freezes, aborts when one vanishes at the wrong moment, and
never sees a device that appears later. A process can be killed and started afresh.

It sends its devices, reads a request, and answers with the rate; each is JSON after a LENGTH.
Then it sends float32 blocks, each after a BLOCK header. It ends when its standard input closes.
"""

import json
import os
import signal
import struct
import sys
import threading
import time
from collections import deque
from queue import SimpleQueue
from typing import Any

LENGTH = struct.Struct("<I")
BLOCK = struct.Struct("<dQI")  # when it arrived, its first frame's number, and its frames
BLOCKS_PER_S = 20
BUFFER_S = 5  # a reader further behind than this loses the oldest audio


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _reply(**fields: object) -> None:
    data = json.dumps(fields).encode()
    _send(LENGTH.pack(len(data)) + data)


def _record(sounddevice: Any, index: int, channels: int, rates: list[int]) -> None:
    blocks: deque[bytes] = deque(maxlen=BUFFER_S * BLOCKS_PER_S)
    news = threading.Event()
    position = 0

    def copy(data: Any, frames: int, *_: object) -> None:
        nonlocal position
        blocks.append(BLOCK.pack(time.monotonic(), position, frames) + bytes(data))
        position += frames
        news.set()

    errors = []
    for rate in rates:
        try:
            stream = sounddevice.RawInputStream(
                rate, rate // BLOCKS_PER_S, index, channels, "float32", callback=copy
            )
            stream.start()
            break
        except sounddevice.PortAudioError as error:
            errors.append(error.args[0])
    else:
        _reply(error=errors[0])
        return
    _reply(rate=rate)
    while blocks or stream.active:
        news.wait(2 / BLOCKS_PER_S)
        news.clear()
        while blocks:
            _send(blocks.popleft())


def _follow_parent(requests: SimpleQueue[str]) -> None:
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def _serve() -> None:
    requests: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_follow_parent, args=(requests,), daemon=True).start()
    try:
        import sounddevice
    except OSError as error:
        _reply(missing=str(error))
        return
    _reply(devices=list(sounddevice.query_devices()), default=sounddevice.default.device[0])
    _record(sounddevice, **json.loads(requests.get()))


if __name__ == "__main__":
    # Ctrl-C and systemd signal the whole group. The parent must not mistake that for an unplug.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        _serve()
    finally:
        os._exit(0)  # a normal exit would close PortAudio, which can hang
