"""Reading a pipe without ever being stuck in it."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

POLL_S = 0.1  # how soon a request to stop is seen
CHUNK_BYTES = 1 << 16  # the capacity of a Linux pipe


class Inflow:
    """A thread makes the blocking reads, and stays at most a few chunks ahead."""

    def __init__(self, descriptor: int, stopped: Callable[[], bool]) -> None:
        self.ended = False
        self._stopped = stopped
        self._closed = False
        self._pending = bytearray()
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=2)
        threading.Thread(target=self._pump, args=(os.dup(descriptor),), daemon=True).start()

    def read(self, size: int, *, patience_s: float = float("inf")) -> bytes:
        """Return `size` bytes, or fewer after the end, a stop or `patience_s` of nothing."""
        idle_s = 0.0  # counted in polls, so that time for which we were suspended is not idleness
        while len(self._pending) < size and idle_s < patience_s:
            if self.ended or self._stopped():
                break
            try:
                chunk = self._chunks.get(timeout=POLL_S)
            except queue.Empty:
                idle_s += POLL_S
            else:
                self._pending += chunk
                self.ended, idle_s = not chunk, 0
        data = bytes(self._pending[:size])
        del self._pending[:size]
        return data

    def close(self) -> None:
        self._closed = True
        with suppress(queue.Empty):
            self._chunks.get_nowait()  # wakes the thread if it waits for room

    def _pump(self, descriptor: int) -> None:
        with suppress(OSError):
            while not self._closed and (chunk := os.read(descriptor, CHUNK_BYTES)):
                self._chunks.put(chunk)
        os.close(descriptor)
        if not self._closed:
            self._chunks.put(b"")
