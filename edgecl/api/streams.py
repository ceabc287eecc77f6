"""Listening to blocks of audio that the caller supplies."""

import logging
import math
from pathlib import Path

from numpy.typing import ArrayLike

from edgecl.arrays import FloatArray
from edgecl.audio.blocks import TickBuffer
from edgecl.audio.clock import SAMPLE_RATE, TICKS_PER_S
from edgecl.audio.layouts import Layout, check_channels, checked_block, mono_layout, spatial_layout
from edgecl.audio.resample import Resampler
from edgecl.errors import EdgeclError
from edgecl.model.head import check_sensitivity
from edgecl.model.store import ModelStore
from edgecl.runtime.crnn import CrnnEngine
from edgecl.runtime.engines import MonoEngine, SpatialEngine
from edgecl.runtime.events import Event, Step
from edgecl.spatial.ambisonic import Ambisonic
from edgecl.spatial.array import MicrophoneArray
from edgecl.spatial.mounting import Mounting

MODEL_CHECK_TICKS = TICKS_PER_S // 2  # how often the model file is looked at

_log = logging.getLogger(__name__)


class Stream:
    """Turns blocks of any size into events, and follows changes to the model file."""

    def __init__(
        self,
        engine: MonoEngine | SpatialEngine | CrnnEngine,
        store: ModelStore,
        layout: Layout,
        rate: int,
        channels: int,
    ) -> None:
        self._engine, self._store, self._layout, self._channels = engine, store, layout, channels
        self._resampler, self._buffer = Resampler(rate, layout.width), TickBuffer()
        self._ticks = 0

    @property
    def labels(self) -> tuple[str, ...]:
        """The sounds that the model knows now."""
        return self._engine.labels

    def push(self, block: ArrayLike) -> list[Event]:
        """Take the next samples, shape (n, channels), and return the events that they bring."""
        return [event for step in self.steps(block) for event in step.events]

    def interrupt(self, lost_s: float = 0.0) -> list[Event]:
        """End open events, because the next block comes `lost_s` seconds after the last."""
        return [event for step in self.last_steps(lost_s) for event in step.events]

    def close(self) -> list[Event]:
        """End open events, because the input is over."""
        return self.interrupt()

    def steps(self, block: ArrayLike) -> list[Step]:
        """As `push`, with all that outputs need."""
        samples = self._layout.apply(checked_block(block, self._channels))
        return [self._tick(tick) for tick in self._buffer.push(self._resampler.push(samples))]

    def last_steps(self, lost_s: float = 0.0) -> list[Step]:
        """As `interrupt`, with all that outputs need."""
        if not 0 <= lost_s < math.inf:
            raise EdgeclError(f"lost_s is {lost_s}, but must be zero or more seconds.")
        steps = [self._tick(tick) for tick in self._buffer.push(self._resampler.flush())]
        steps.append(self._engine.interrupt(lost_s))
        if rest := self._buffer.discard():  # less than a tick, which only moves the clock on
            steps.append(self._engine.interrupt(rest / SAMPLE_RATE))
        return steps

    def _tick(self, samples: FloatArray) -> Step:
        self._ticks += 1
        if self._ticks % MODEL_CHECK_TICKS == 0 and not isinstance(self._engine, CrnnEngine):
            try:
                if self._store.changed():
                    self._engine.set_model(self._store.read(examples=False))
                    _log.info("The model has changed, and the new one is in use.")
            except EdgeclError as error:
                _log.warning("Going on with the model as it was. %s", error)
        return self._engine.tick(samples)


class Listener(Stream):
    """Says what is heard. Several channels become one, as `format` says or by a safe downmix."""

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        rate: int,
        channels: int = 1,
        format: str | Path | None = None,
        sensitivity: float = 0.0,
    ) -> None:
        store, layout = ModelStore(model), mono_layout(format, channels=channels)
        engine = MonoEngine(store.read_taught(), sensitivity=check_sensitivity(sensitivity))
        super().__init__(engine, store, layout, rate, channels)


class Localizer(Stream):
    """Says what is heard and from where. With `all`, untaught sources too, and needs no model."""

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        format: str | Path,
        rate: int,
        channels: int,
        all: bool = False,
        yaw: float = 0.0,
        upside_down: bool = False,
        sensitivity: float = 0.0,
    ) -> None:
        check_channels(channels)
        store, layout = ModelStore(model), spatial_layout(format, channels=channels)
        mounting, positions_m = Mounting(yaw, upside_down), layout.positions_m
        if store.path.suffix.lower() == ".onnx":
            if positions_m is not None or all or sensitivity:
                raise EdgeclError(
                    "A CRNN needs an ambisonic microphone, and has no --all or --sensitivity.\n"
                    "For those, give the model that `edgecl learn-task` wrote."
                )
            super().__init__(
                CrnnEngine(store.path, mounting=mounting), store, layout, rate, channels
            )
            return
        known = store.read_if_any(examples=False) if all else store.read_taught()
        if known is None and model is not None:
            _log.warning("There is no model at %r, so no source gets a name.", str(model))
        engine = SpatialEngine(
            known,
            Ambisonic() if positions_m is None else MicrophoneArray(positions_m),
            mounting=mounting,
            untaught=all,
            sensitivity=check_sensitivity(sensitivity),
        )
        super().__init__(engine, store, layout, rate, channels)
