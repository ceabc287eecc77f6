"""Run a file from `edgecl export` or `edgecl crnn export`, without edgecl.

    python run_onnx.py MODEL.onnx RECORDING.wav    needs numpy and onnxruntime
    python run_onnx.py MODEL.onnx [--device NAME]  needs sounddevice too

It prints a JSON line for each decision that passes its threshold. It is an example to copy from:
edgecl itself also resamples, joins decisions into events and survives an unplugged microphone.
"""

import argparse
import json
import os
import wave
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only works before the import

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
RATE, BLOCK = 24_000, 2400  # every file decides on blocks of 100 ms
CLIP_BLOCKS = 50  # the clip classifier hears a microphone five seconds at a time
CRNN_HOP, CRNN_PAST_FRAMES, CRNN_ACTIVE_LENGTH = 480, 245, 0.5
CRNN_LATEST_BLOCKS = 5  # it is trained to look ahead, so the oldest of these is the one to trust


class Model:
    """One exported file. `kind` is "clip", "streaming" or "crnn"."""

    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a thread pool would spin between blocks
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.about = self.session.get_modelmeta().custom_metadata_map
        self.states = [each for each in self.session.get_inputs() if each.name != "audio"]
        self.names = [each.name for each in self.session.get_outputs()]
        self.kind = "crnn" if "accdoa" in self.names else "streaming" if self.states else "clip"
        self.channels = 4 if self.kind == "crnn" else 1

    def run(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Yield each block's scores, or the CRNN's vectors. Blocks are (samples, channels)."""
        return self._run_crnn(blocks) if self.kind == "crnn" else self._run_classifier(blocks)

    def decisions(self, result: Array) -> Iterator[dict[str, Any]]:
        labels = json.loads(self.about["labels"])
        if self.kind == "crnn":
            for label, (x, y, z) in zip(labels, result.tolist(), strict=True):
                if np.linalg.norm([x, y, z]) > CRNN_ACTIVE_LENGTH:
                    azimuth, elevation = np.degrees(np.arctan2([y, z], [x, np.hypot(x, y)]))
                    yield {"label": label, "azimuth": round(azimuth), "elevation": round(elevation)}
            return
        best = int(result.argmax())
        known = bool(result[best] >= json.loads(self.about["thresholds"])[best])
        if known or self.kind == "clip":
            yield {"label": labels[best], "score": round(float(result[best]), 3), "known": known}

    def _run_classifier(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Every input but `audio` is state: it starts as zeros and comes back as `next_NAME`."""
        state = {
            each.name: np.zeros([n if isinstance(n, int) else 1 for n in each.shape], np.float32)
            for each in self.states
        }
        wanted = ["scores", *(f"next_{name}" for name in state)]
        for block in blocks:
            scores, *following = self.session.run(wanted, {"audio": block.T, **state})
            state = dict(zip(state, following, strict=True))
            yield scores[0]

    def _run_crnn(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """The network hears the last five seconds of AmbiX, of which `past` holds the features."""
        audio: Array = np.zeros((CRNN_HOP, self.channels), np.float32)
        past = np.zeros([0, *self.states[0].shape[1:]], np.float32)
        for block in blocks:
            audio = np.concatenate([audio[-CRNN_HOP:], block])
            feed = {"audio": audio, "past": past[-CRNN_PAST_FRAMES:]}
            vectors, past = self.session.run(["accdoa", "features"], feed)
            yield vectors[-CRNN_LATEST_BLOCKS:][0]


def file_blocks(path: str, model: Model) -> Iterator[Array]:
    """Yield a 16-bit WAV file: whole for the clip classifier, and else in whole blocks."""
    wanted = f"16-bit PCM WAV with {model.channels} channel(s) at {RATE} Hz"
    fix = f"sox IN -b 16 -c {model.channels} -r {RATE} -t wavpcm OUT.wav"
    with suppress(wave.Error, EOFError), wave.open(path) as file:
        if file.getparams()[:3] == (model.channels, 2, RATE) and file.getnframes():
            while data := file.readframes(file.getnframes() if model.kind == "clip" else BLOCK):
                samples = np.frombuffer(data, "<i2").reshape(-1, model.channels)
                if model.kind == "clip" or len(samples) == BLOCK:
                    yield samples.astype(np.float32) / 32768
            return
    raise SystemExit(f"error: {path!r} is not a {wanted}. Convert it: {fix}")


def microphone_blocks(device: str | None, model: Model) -> Iterator[Array]:
    import sounddevice

    with sounddevice.InputStream(RATE, device=device, channels=model.channels) as stream:
        while True:
            yield stream.read(BLOCK * (CLIP_BLOCKS if model.kind == "clip" else 1))[0]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model")
    parser.add_argument("recording", nargs="?")
    parser.add_argument("--device", help="part of the microphone's name")
    arguments = parser.parse_args()
    try:
        model = Model(arguments.model)
        if arguments.recording:
            blocks = file_blocks(arguments.recording, model)
        else:
            blocks = microphone_blocks(arguments.device, model)
        for number, result in enumerate(model.run(blocks), 1):
            when = {} if model.kind == "clip" else {"time": number * BLOCK / RATE}
            for decision in model.decisions(result):
                print(json.dumps(when | decision), flush=True)
    except KeyboardInterrupt:
        pass
    except Exception as error:  # the errors of ONNX Runtime and PortAudio share no narrower base
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()
