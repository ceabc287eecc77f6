"""Time edgecl beside its peers in one run, on one thread each, and print a Markdown table.

    .venv/bin/python scripts/compare_speed.py --model MODEL --scenes SCENES --crnn CRNN.onnx

Run it on an idle Linux machine, with the `dev` extra and the tests' virtual microphone. Without
those options it uses synthetic sounds and an untrained CRNN. The other peers always have random
weights, which do not affect timing.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}

import argparse
import importlib
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
import yamnet

import edgecl
from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.resample import resample
from edgecl.datasets.dcase import find_scenes
from edgecl.evaluation.protocols import speed
from edgecl.evaluation.protocols.speed import CLIP_S, Work, race, streaming
from edgecl.model.store import ModelStore
from edgecl.runtime.crnn import CrnnEngine
from edgecl.runtime.session import open_session

COMMAND = str(Path(sys.executable).with_name("edgecl"))
PAPER_INPUT = (1, 128, 431)  # the log-mel spectrogram of a 5 s clip
SETTLE_S = 3  # of a live run, left out so that start-up is not counted
CLIP_ROUNDS = 20  # for each round of the slower work

Row = tuple[str, str, str, str]  # the work, edgecl's cost, the peer, and the ratio


@dataclass
class Bench:
    model: Path
    crnn: Path | None
    scene: FloatArray  # AmbiX at 24 kHz
    folder: Path
    rounds: int
    live_s: int

    @cached_property
    def yamnets(self) -> dict[str, yamnet.Yamnet]:
        graphs = {"float": yamnet.float_graph(), "int8": yamnet.int8_graph()}
        return {f"YAMNet, {kind}": yamnet.Yamnet(graph) for kind, graph in graphs.items()}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return ModelStore(self.model).read_taught().labels

    @cached_property
    def clip(self) -> FloatArray:
        return np.ascontiguousarray(self.scene[: CLIP_S * SAMPLE_RATE, 0])

    def classify(self) -> object:
        return edgecl.classify(self.clip, model=self.model, rate=SAMPLE_RATE)

    def clips(self) -> Iterator[Row]:
        ours: dict[str, Work] = {"in Python": self.classify}
        for name, int8 in (("exported", False), ("exported with --int8", True)):
            path = self.folder / f"{int8}.onnx"
            edgecl.export(path, model=self.model, int8=int8)
            ours[name] = partial(open_session(path).run, None, {"audio": self.clip[None]})
        clip = soxr.resample(self.clip, SAMPLE_RATE, yamnet.RATE)
        peers = {name: partial(peer.classify, clip) for name, peer in self.yamnets.items()}
        ours = {f"Classify a 5 s clip, {name}": work for name, work in ours.items()}
        yield from versus(ours, peers, rounds=CLIP_ROUNDS * self.rounds)

    def listen(self) -> Iterator[Row]:
        listener = edgecl.Listener(self.model, rate=SAMPLE_RATE, channels=1)
        ours = {"`listen`, a second": streaming(listener.push, self.scene[:, :1], SAMPLE_RATE)}
        audio = soxr.resample(self.scene[:, 0], SAMPLE_RATE, yamnet.RATE)
        peers = {
            f"{name}, ten decisions a second": streaming(peer.push, audio, yamnet.RATE)
            for name, peer in self.yamnets.items()
        }
        yield from versus(ours, peers, rounds=self.rounds, units=len(self.scene) / SAMPLE_RATE)

    def localize(self) -> Iterator[Row]:
        """Both CRNNs make a DCASE row final as soon as edgecl does. The first has later events."""
        path = self.crnn or self.folder / "crnn.onnx"
        if self.crnn is None:
            from edgecl.backprop.crnn import Crnn
            from edgecl.backprop.crnn_graph import crnn_graph

            path.write_bytes(crnn_graph(Crnn(self.labels).eval()))
        localizer = edgecl.Localizer(self.model, format="ambix", rate=SAMPLE_RATE, channels=4)
        ours = {"`localize`, a second": streaming(localizer.push, self.scene, SAMPLE_RATE)}
        for name, ticks in (("every 0.5 s", 5), ("ten decisions a second", 1)):
            peer = streaming(CrnnEngine(path, ticks_per_run=ticks).tick, self.scene, SAMPLE_RATE)
            seconds = len(self.scene) / SAMPLE_RATE
            yield from versus(ours, {f"CRNN, {name}": peer}, rounds=self.rounds, units=seconds)

    def paper(self) -> Iterator[Row]:
        """The peer is spared its spectrogram and its head. It needs about 3 GB."""
        import torch

        from edgecl.backprop.hebbian_network import HebbianNetwork

        network = HebbianNetwork.untrained(1.0, np.random.default_rng(0))
        peer = partial(network.features, torch.randn(PAPER_INPUT))
        # Apart, since one pass of the peer would empty the caches for edgecl's.
        peer_s = race({"": peer}, rounds=self.rounds)[""]
        own_s = race({"": self.classify}, rounds=CLIP_ROUNDS * self.rounds)[""]
        yield row("Classify a 5 s clip", own_s, "The Hebbian paper's full layers, PyTorch", peer_s)

    def live(self) -> Iterator[Row]:
        """Counts the command and its capture process, but not the sound server."""
        sys.path.append(str(Path(__file__).parents[1]))
        rig = importlib.import_module("tests.rigs.virtual_microphone")
        seconds = SETTLE_S + self.live_s + 1
        rooms = {
            "busy": np.resize(self.scene, (seconds * SAMPLE_RATE, 4)),
            "quiet": speed.synthetic_scene(seconds, busy=False),
        }
        command = [COMMAND, "localize", "--format", "ambix", "--json", "--model", str(self.model)]
        for room, audio in rooms.items():
            with rig.VirtualMicrophone(channels=4) as microphone:
                run = subprocess.Popen(
                    [*command, "--device", microphone.name],
                    env={k: v for k, v in microphone.env.items() if not k.endswith("_NUM_THREADS")},
                    stdout=subprocess.DEVNULL,
                )
                try:
                    microphone.wait_until_recording()
                    microphone.play(soxr.resample(audio, SAMPLE_RATE, microphone.rate), wait=False)
                    time.sleep(SETTLE_S)
                    before_s, _ = usage(run.pid)
                    time.sleep(self.live_s)
                    after_s, memory_mb = usage(run.pid)
                    if run.poll() is not None:
                        raise SystemExit("error: `edgecl localize` stopped by itself")
                finally:
                    run.terminate()
                    run.wait()
            cost = f"{(after_s - before_s) / self.live_s:.1%} of a core, {memory_mb:.0f} MB"
            yield f"Live `localize`, {room} room, 48 kHz", cost, "", ""

    def start(self) -> Iterator[Row]:
        wav = self.folder / "clip.wav"
        soundfile.write(wav, self.clip, SAMPLE_RATE)
        peer = "Importing numpy and onnxruntime"
        commands = {
            peer: [sys.executable, "-c", "import numpy, onnxruntime"],
            "`edgecl --help`": [COMMAND, "--help"],
            "`edgecl classify`, one file": [COMMAND, "classify", str(wav), f"--model={self.model}"],
        }
        works = {name: partial(subprocess.check_output, line) for name, line in commands.items()}
        seconds = race(works, rounds=3 * self.rounds, clock=time.perf_counter)
        peer_s = seconds.pop(peer)
        for name, own_s in seconds.items():
            work, cost, against, _ = row(f"{name}, wall time", own_s, peer, peer_s)
            yield work, cost, against, f"{own_s / peer_s:.2f}× as long"


def versus(
    ours: Mapping[str, Work], peers: Mapping[str, Work], *, rounds: int, units: float = 1
) -> Iterator[Row]:
    """Compare each of our works with the fastest of the peers, per unit of work."""
    seconds = race({**ours, **peers}, rounds=rounds)
    fastest = min(peers, key=seconds.__getitem__)
    for name in ours:
        yield row(name, seconds[name] / units, fastest, seconds[fastest] / units)


def row(work: str, own_s: float, peer: str, peer_s: float) -> Row:
    ratio = f"{peer_s / own_s:.2f}× as fast"
    return work, f"{1000 * own_s:.2f} ms", f"{peer}: {1000 * peer_s:.2f} ms", ratio


def usage(pid: int) -> tuple[float, float]:
    """Return the CPU seconds and the summed peak resident MB of a process and its children."""
    process = Path(f"/proc/{pid}")
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:15]
    cpu_s = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    memory_mb = speed.peak_memory_mb(pid)
    for child in " ".join(path.read_text() for path in process.glob("task/*/children")).split():
        child_s, child_mb = usage(int(child))
        cpu_s, memory_mb = cpu_s + child_s, memory_mb + child_mb
    return cpu_s, memory_mb


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part
    for part in (Bench.clips, Bench.listen, Bench.localize, Bench.paper, Bench.live, Bench.start)
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--model", type=Path, help="a taught model")
    parser.add_argument("--scenes", type=Path, help="a folder in the DCASE layout")
    parser.add_argument("--split", default="val", help="the part of it to take scenes from")
    parser.add_argument("--crnn", type=Path, help="a file from `edgecl crnn export`")
    parser.add_argument("--count", type=int, default=3, help="how many scenes, evenly spread")
    parser.add_argument("--rounds", type=int, default=3, help="timings to take the median of")
    parser.add_argument("--live-s", type=int, default=30, help="the length of each live run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or start-up would include compiling
    scene = speed.synthetic_scene(speed.SCENE_S, busy=True)
    if options.scenes:
        found = find_scenes(options.scenes, options.split)
        chosen = found[:: max(len(found) // options.count, 1)][: options.count]
        scene = np.concatenate([resample(*soundfile.read(each.audio)) for each in chosen])
    with tempfile.TemporaryDirectory() as folder:
        model = options.model or Path(folder, "model.safetensors")
        if options.model is None:
            speed.teach_synthetic(model)
        bench = Bench(model, options.crnn, scene, Path(folder), options.rounds, options.live_s)
        processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        processor = next(iter(processors), os.uname().machine)
        print(f"{processor}, {len(bench.labels)} classes.")
        print("\n| Work | edgecl | Peer | Ratio |\n|---|---|---|---|")
        for name in options.only:
            for cells in PARTS[name](bench):
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    try:
        main()
    except edgecl.EdgeclError as error:
        sys.exit(f"error: {error}")
