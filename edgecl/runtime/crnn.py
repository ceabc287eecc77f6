"""Streams an exported CRNN, with no PyTorch.

The file takes `audio`, shape (HOP + whole ticks, 4) in AmbiX, whose first hop repeats the end of
the previous call's, and `past`, the features of any number of earlier ticks. It returns
`features`, those followed by the new ones, and `accdoa`, a vector for each tick and class.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.errors import EdgeclError
from edgecl.runtime.events import Step
from edgecl.runtime.reporter import OPEN_FRAMES, Reporter, Sighting, level_db
from edgecl.runtime.session import open_session
from edgecl.spatial.directions import normalize
from edgecl.spatial.mounting import Mounting

KIND = "edgecl-crnn"
CHANNELS = 4
HOP = 480
FRAMES_PER_TICK = TICK_SAMPLES // HOP
BANDS, FEATURES = 64, 7
WINDOW_TICKS = 50  # the length of the sequences that the network is trained on
ACTIVE_LENGTH = 0.5  # a class sounds when its vector is longer than this


class CrnnEngine:
    """Runs the network on the last five seconds, every `ticks_per_run` ticks.

    The GRU wants to look ahead, so each run revises the frames that are not yet final.
    """

    def __init__(
        self, path: str | Path, *, ticks_per_run: int = 1, mounting: Mounting | None = None
    ) -> None:
        if not 1 <= ticks_per_run <= OPEN_FRAMES:
            raise EdgeclError(
                f"ticks_per_run is {ticks_per_run}, but must be from 1 to {OPEN_FRAMES}: "
                "every frame needs a run before it is final."
            )
        advice = "Give a file that `edgecl crnn export` wrote."
        try:
            self._session = open_session(Path(path).read_bytes())
        except OSError as error:
            raise EdgeclError(f"Cannot read {str(path)!r}: {error.strerror}. {advice}") from None
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise EdgeclError(f"{str(path)!r} is damaged, or is not ONNX. {advice}") from error
        about = self._session.get_modelmeta().custom_metadata_map
        if about.get("kind") != KIND:
            raise EdgeclError(
                f"{str(path)!r} is an ONNX file, but not a CRNN, so it gives no directions.\n"
                f"{advice} For taught sounds, give the model that `edgecl learn-task` wrote."
            )
        self.labels: tuple[str, ...] = tuple(json.loads(about["labels"]))
        self._ticks_per_run, self._mounting = ticks_per_run, mounting or Mounting()
        self._reporter = Reporter()
        self._sightings: list[Sighting]
        self._forget()

    def tick(self, samples: FloatArray) -> Step:
        """Take 100 ms of AmbiX, shape (TICK_SAMPLES, 4)."""
        self._audio.append(samples.astype(np.float32))
        level = level_db(samples[:, 0])
        if len(self._audio) > self._ticks_per_run:
            self._sightings = self._sight(self._run(), level)
        else:
            # Assume that nothing has changed, until the next run says otherwise.
            self._sightings = [replace(s, audible=s.audible[-1:]) for s in self._sightings]
        return self._reporter.tick(self._sightings, samples[:, 0], level)

    def interrupt(self, lost_s: float = 0.0) -> Step:
        self._forget()
        return self._reporter.interrupt(lost_s)

    def _forget(self) -> None:
        self._audio: list[FloatArray] = [np.zeros((HOP, CHANNELS), np.float32)]
        self._past = np.zeros((0, BANDS, FEATURES), np.float32)
        self._sightings = []

    def _run(self) -> FloatArray:
        audio = np.concatenate(self._audio)
        vectors, features = self._session.run(None, {"audio": audio, "past": self._past})
        self._audio = [audio[-HOP:]]
        self._past = features[-(WINDOW_TICKS - self._ticks_per_run) * FRAMES_PER_TICK :]
        return vectors[-OPEN_FRAMES:]

    def _sight(self, vectors: FloatArray, level: float) -> list[Sighting]:
        """Turn the open frames' vectors, shape (frames, classes, 3), into sightings."""
        lengths = np.linalg.norm(vectors, axis=-1)
        active = lengths > ACTIVE_LENGTH
        # A sound that was audible and now never was is sighted once more, to take back its rows.
        sightings = {
            last.key: replace(last, audible=(False,) * len(active))
            for last in self._sightings
            if any(last.audible)
        }
        for index in np.flatnonzero(active.any(axis=0)).tolist():
            audible = active[:, index]
            sightings[index] = Sighting(
                key=index,
                label=self.labels[index],
                score=min(float(lengths[:, index].max()), 1.0),
                level_db=level,
                direction=self._mounting.to_world(normalize(vectors[audible, index].sum(axis=0))),
                age=len(audible) - 1 - int(audible.argmax()),
                audible=tuple(audible.tolist()),
            )
        return list(sightings.values())
