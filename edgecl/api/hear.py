"""Listening to a file, a pipe or the microphone."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from edgecl.api.streams import Listener, Localizer, Stream
from edgecl.arrays import FloatArray
from edgecl.audio.layouts import declared_mix, required_channels, spatial_layout
from edgecl.audio.sources import Notice, Source, open_source
from edgecl.errors import EdgeclError
from edgecl.model.store import ModelStore
from edgecl.outputs.output import Output
from edgecl.outputs.selection import View, open_outputs
from edgecl.runtime.events import Event, Step
from edgecl.runtime.reporter import SILENCE_DB


class ListenOutputs(TypedDict, total=False):
    """Where events go besides the iterator. `view` prints them."""

    view: View
    mqtt: str | None
    save_clips: str | Path | None
    clip_limit_mb: float | None


class LocalizeOutputs(ListenOutputs, total=False):
    plot: str | Path | None
    reference: str | Path | None
    dcase: str | Path | None
    classes: str | Path | None


class Events(Iterator[Event]):
    """The events of one input, as they happen. To leave early, use it in a `with` block."""

    def __init__(
        self, source: Source, make: Callable[[], Stream], outputs: Mapping[str, Any]
    ) -> None:
        with ExitStack() as stack:
            self._source, self._stream = stack.enter_context(source), make()
            self._labels = self._stream.labels
            directions = isinstance(self._stream, Localizer)
            self._output: Output = stack.enter_context(
                open_outputs(self._labels, directions=directions, live=source.live, **outputs)
            )
            self._open = stack.pop_all()
        self._events = self._run()

    def __next__(self) -> Event:
        return next(self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._events.close()
        self._open.close()

    def stop(self) -> None:
        """End open events and then the iteration. A thread or signal handler may call it."""
        self._source.stop()

    def _run(self) -> Generator[Event]:
        with self._open:
            time = 0.0
            try:
                for item in self._source:
                    for step in self._steps(item, time):
                        time = step.time
                        yield from self._sent(step)
            except GeneratorExit:  # the caller has left, but the outputs still need their ends
                for step in self._stream.last_steps():
                    self._sent(step)
                raise
            except EdgeclError:  # as when a file turns out to be damaged part of the way through
                yield from self._ends()
                raise
            yield from self._ends()

    def _ends(self) -> Iterator[Event]:
        for step in self._stream.last_steps():
            yield from self._sent(step)

    def _steps(self, item: FloatArray | Notice, time: float) -> list[Step]:
        if not isinstance(item, Notice):
            return self._stream.steps(item)
        steps = self._stream.last_steps(item.lost_s) if item.interrupts or item.lost_s else []
        time = steps[-1].time if steps else time
        status = Event("status", time, status=item.status, message=item.message)
        return [*steps, Step(time, SILENCE_DB, (status,))]

    def _sent(self, step: Step) -> tuple[Event, ...]:
        if self._stream.labels != self._labels:
            self._labels = self._stream.labels
            self._output.set_labels(self._labels)
        if self._source.live and step.events:
            utc = datetime.now(UTC).isoformat(timespec="milliseconds")
            step = replace(step, events=tuple(replace(event, utc=utc) for event in step.events))
        self._output.write(step)
        return step.events


def listen(
    source: str | Path | None = None,
    *,
    model: str | Path | None = None,
    device: str | None = None,
    format: str | Path | None = None,
    rate: int | None = None,
    channels: int | None = None,
    encoding: str | None = None,
    sensitivity: float = 0.0,
    **outputs: Unpack[ListenOutputs],
) -> Events:
    """Say what is heard in a file, on standard input ("-") or at the microphone (None)."""
    ModelStore(model).require()
    audio = open_source(
        source,
        device=device,
        rate=rate,
        channels=channels,
        encoding=encoding,
        min_channels=required_channels(format),
    )

    def make() -> Listener:
        chosen = _format(audio, format) if format else declared_mix(audio.declared, audio.channels)
        return Listener(
            model, rate=audio.rate, channels=audio.channels, format=chosen, sensitivity=sensitivity
        )

    return Events(audio, make, outputs)


def localize(
    source: str | Path | None = None,
    *,
    model: str | Path | None = None,
    device: str | None = None,
    format: str | Path | None = None,
    rate: int | None = None,
    channels: int | None = None,
    encoding: str | None = None,
    sensitivity: float = 0.0,
    all: bool = False,
    yaw: float = 0.0,
    upside_down: bool = False,
    **outputs: Unpack[LocalizeOutputs],
) -> Events:
    """As `listen`, with directions. With `all`, untaught sources too, and no model is needed."""
    if not all:
        ModelStore(model).require()
    audio = open_source(
        source,
        device=device,
        rate=rate,
        channels=channels,
        encoding=encoding,
        min_channels=required_channels(format),
    )

    def make() -> Localizer:
        return Localizer(
            model,
            format=_format(audio, format),
            rate=audio.rate,
            channels=audio.channels,
            all=all,
            yaw=yaw,
            upside_down=upside_down,
            sensitivity=sensitivity,
        )

    return Events(audio, make, outputs)


def _format(audio: Source, format: str | Path | None) -> str | Path:
    """Return the format to use. It is checked here, where a message can name the input."""
    layout = spatial_layout(
        format, channels=audio.channels, declared=audio.declared, name=audio.name
    )
    return layout.name if format is None else format
