"""The two streaming engines: one for a mono signal, and one that also says where."""

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.model.model import Model
from edgecl.model.settings import Use
from edgecl.runtime.events import Step
from edgecl.runtime.network import scores_graph
from edgecl.runtime.reporter import Reporter, level_db
from edgecl.runtime.runners import StreamRunner
from edgecl.runtime.stream_decisions import Gate, StreamDecider
from edgecl.runtime.track_decisions import TrackDecider
from edgecl.spatial.locator import Locator
from edgecl.spatial.microphone import Microphone
from edgecl.spatial.mounting import Mounting


def _runner(model: Model, engine: MonoEngine | SpatialEngine) -> StreamRunner | None:
    """Return a runner for a new model, which goes on where the engine's last one stopped."""
    if not model.labels:
        return None
    runner = StreamRunner(scores_graph(model.extractor, engine.use, model.head(engine.use)))
    if engine.runner:
        runner.continue_from(engine.runner)
    return runner


def _thresholds(model: Model, use: Use, sensitivity: float) -> FloatArray:
    return model.head(use).shifted_thresholds(sensitivity) if model.labels else np.zeros(0)


class MonoEngine:
    use: Use = "stream"

    def __init__(self, model: Model, *, sensitivity: float = 0.0) -> None:
        self._sensitivity = sensitivity
        self._reporter, self._decider = Reporter(), StreamDecider()
        self.runner: StreamRunner | None = None
        self.set_model(model)

    def set_model(self, model: Model) -> None:
        """Change the model between two ticks. Sounds that are under way go on."""
        self.labels, self.runner = model.labels, _runner(model, self)
        self._pause_ticks = model.extractor.settings.pause_ticks
        self._decider.set_classes(model.labels, _thresholds(model, self.use, self._sensitivity))

    def tick(self, samples: FloatArray) -> Step:
        mono, sightings = samples[:, 0], []
        level = level_db(mono)
        if self.runner:
            scores = self.runner(samples.T)[0]
            state, pause = self.runner.state, self._pause_ticks
            gate = Gate(state["count"].item() == 1, pause - int(state["countdown"].item()), pause)
            sightings = self._decider.decide(scores, gate, level)
        return self._reporter.tick(sightings, mono, level)

    def interrupt(self, lost_s: float = 0.0) -> Step:
        if self.runner:
            self.runner.reset()
        # Where the input stops, a sound cannot wait to be confirmed. After a mere gap it can.
        last = [] if lost_s else self._decider.unconfirmed()
        self._decider.reset()
        return self._reporter.interrupt(lost_s, last)


class SpatialEngine:
    use: Use = "track"

    def __init__(
        self,
        model: Model | None,
        microphone: Microphone,
        *,
        mounting: Mounting,
        untaught: bool = False,
        sensitivity: float = 0.0,
    ) -> None:
        self._microphone, self._sensitivity = microphone, sensitivity
        self._locator = Locator(microphone)
        self._reporter = Reporter(knows_elevation=microphone.knows_elevation)
        self._decider = TrackDecider(mounting, untaught=untaught)
        self.labels: tuple[str, ...] = ()
        self.runner: StreamRunner | None = None
        if model:
            self.set_model(model)

    def set_model(self, model: Model) -> None:
        """Change the model between two ticks. Tracks that are under way go on."""
        self.labels, self.runner = model.labels, _runner(model, self)
        self._decider.set_classes(model.labels, _thresholds(model, self.use, self._sensitivity))

    def tick(self, samples: FloatArray) -> Step:
        tracks, audio = self._locator.tick(samples)
        scores: FloatArray = np.zeros((len(tracks), 0))
        if tracks and self.runner:
            scores = self.runner(audio, [track.id for track in tracks])
        sightings = self._decider.decide(tracks, scores, [level_db(row) for row in audio])
        return self._reporter.tick(sightings, samples[:, 0], level_db(samples[:, 0]))

    def interrupt(self, lost_s: float = 0.0) -> Step:
        if self.runner:
            self.runner.reset()
        self._locator = Locator(self._microphone)
        self._decider.reset()
        return self._reporter.interrupt(lost_s)
