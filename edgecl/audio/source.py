"""What files, pipes and microphones have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

from edgecl.arrays import FloatArray
from edgecl.errors import EdgeclError

DEAD_AFTER_S = 3  # any working microphone hisses; this leaves room for a slow start


@dataclass(frozen=True)
class Notice:
    """News about the input, in its place among the blocks of audio."""

    status: Literal["gap", "stalled", "disconnected", "reconnected", "dead", "alive"]
    message: str
    lost_s: float = 0  # audio that was never delivered, by which the clock must move on
    interrupts: bool = False  # the next block does not continue the last one


class Source(ABC):
    """A context manager that yields notices and float32 blocks, shape (n, channels), at `rate`."""

    name: str
    rate: int
    channels: int
    live: bool = False
    declared: str | None = None  # the format that the file or device says it has
    stopped: bool = False

    @abstractmethod
    def __iter__(self) -> Iterator[FloatArray | Notice]: ...

    @abstractmethod
    def close(self) -> None: ...

    def stop(self) -> None:
        """End the iteration soon. It takes no lock, so a signal handler or thread may call it."""
        self.stopped = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def blocks_only(source: Source) -> Iterator[FloatArray]:
    """Yield the audio, for a short job that cannot wait for a lost device to come back."""
    for item in source:
        if not isinstance(item, Notice):
            yield item
        elif item.status in ("disconnected", "stalled"):
            raise EdgeclError(f"{source.name!r} stopped sending audio. Check its cable.")


def watch_for_dead_input(
    items: Iterable[FloatArray | Notice], *, rate: int, name: str
) -> Iterator[FloatArray | Notice]:
    """Pass `items` on, adding a notice when every channel stops changing, and when that ends."""
    flat_samples, dead = 0, False
    for item in items:
        if not isinstance(item, Notice):
            flat_samples = flat_samples + len(item) if (item == item[:1]).all() else 0
            if dead and not flat_samples:
                yield Notice("alive", f"{name!r} gives a signal again.")
            elif not dead and flat_samples >= DEAD_AFTER_S * rate:
                yield Notice("dead", f"{name!r} gives no signal. Check its mute, gain and cable.")
            dead = flat_samples >= DEAD_AFTER_S * rate
        yield item
