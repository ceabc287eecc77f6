"""A microphone that the real PortAudio opens: a private PulseAudio server's null sink.

    with VirtualMicrophone(channels=4) as mic:
        run = subprocess.Popen(["edgecl", "listen", "--device", mic.name], env=mic.env)
        mic.wait_until_recording()
        mic.play("dog.wav")

It runs in real time, keeps samples and channel order exactly, and gives zeros when idle.
To use it in the test's own process, call `mic.activate(monkeypatch)`.
"""

import ctypes.util
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
import pytest
import soundfile

PACKAGES = "pulseaudio pulseaudio-utils libasound2-plugins libportaudio2"
# The order in which ALSA's plug-in numbers channels. With the same order, nothing is remixed.
POSITIONS = (
    *("front-left", "front-right", "rear-left", "rear-right"),
    *("front-center", "lfe", "side-left", "side-right"),
)
PLUG_IN = "alsa-lib/libasound_module_pcm_pulse.so"
PATIENCE_S = 60  # only a broken test waits this long


def require_pulseaudio() -> None:
    """Skip where the rig cannot run. In CI that is a failure."""
    missing = [name for name in ("pulseaudio", "pactl", "paplay") if not shutil.which(name)]
    if not ctypes.util.find_library("portaudio"):
        missing.append("libportaudio")
    if not any(any(Path("/usr").glob(f"{lib}/{PLUG_IN}")) for lib in ("lib*", "lib/*")):
        missing.append("ALSA's pulse plug-in")
    if missing:
        report = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        report(f"the virtual microphone lacks {', '.join(missing)}: apt install {PACKAGES}")


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class VirtualMicrophone:
    """`channels` is 1, 2, 4, 6 or 8. `sink` becomes the server's name for the microphone."""

    name = "vmic"

    def __init__(self, *, rate: int = 48_000, channels: int = 4, sink: str = "mic") -> None:
        require_pulseaudio()
        self.rate, self.channels, self._sink = rate, channels, sink
        self._map = "mono" if channels == 1 else ",".join(POSITIONS[:channels])
        self._folder = Path(tempfile.mkdtemp(prefix="vmic"))  # a socket's path must be short
        self._players: list[subprocess.Popen[bytes]] = []
        server = f"unix:{self._folder}/s"
        (self._folder / "asound.conf").write_text(
            f'pcm.vmic {{ type pulse server "{server}" device "{sink}.monitor" }}\n'
            f'pcm.default {{ type pulse server "{server}" }}\n'
        )
        (self._folder / "client.conf").write_text("autospawn = no\n")
        self._settings = {
            "ALSA_CONFIG_PATH": f"{self._folder}/asound.conf",
            "PULSE_CLIENTCONFIG": f"{self._folder}/client.conf",
            "PULSE_SERVER": server,
            "PULSE_COOKIE": f"{self._folder}/cookie",
            "XDG_RUNTIME_DIR": str(self._folder),
            "HOME": str(self._folder),
        }

    def __enter__(self) -> Self:
        self.replug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        shutil.rmtree(self._folder)

    @property
    def env(self) -> dict[str, str]:
        """The whole environment for a program that should see this microphone and no other."""
        return {**os.environ, **self._settings}

    def activate(self, monkeypatch: pytest.MonkeyPatch) -> None:
        for name, value in self._settings.items():
            monkeypatch.setenv(name, value)

    def wait_until_recording(self, channels: int | None = None) -> None:
        """Wait for a client that records `channels`, by default all of them."""
        wanted = f" {channels or self.channels}ch "
        wait_for(lambda: wanted in self.pactl("list", "short", "source-outputs"), "a recording")

    def play(self, sound: str | Path | np.ndarray, *, wait: bool = True) -> None:
        """Play a file, or samples at `rate`. Their channel k arrives on channel k."""
        if isinstance(sound, np.ndarray):
            samples, rate = sound.reshape(len(sound), -1), self.rate
        else:
            samples, rate = soundfile.read(sound, always_2d=True)
        path = self._folder / f"{len(self._players)}.wav"
        padded = np.pad(samples, [(0, 0), (0, self.channels - samples.shape[1])])
        soundfile.write(path, padded, rate, subtype="FLOAT")
        command = ["paplay", "-d", self._sink, f"--channel-map={self._map}", "--no-remix", path]
        self._players.append(subprocess.Popen(command, env=self.env))
        if wait:
            assert self._players[-1].wait(len(samples) / rate + PATIENCE_S) == 0

    def stall(self) -> None:
        """Deliver nothing, while staying connected."""
        self.pactl("suspend-sink", self._sink, "1")

    def resume(self) -> None:
        self.pactl("suspend-sink", self._sink, "0")

    def freeze(self) -> None:
        """Hang the sound server."""
        self._daemon.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._daemon.send_signal(signal.SIGCONT)

    def unplug(self) -> None:
        """End the sound server."""
        for process in [*self._players, self._daemon]:
            process.kill()
            process.wait()
        (self._folder / "s").unlink(missing_ok=True)

    def replug(self) -> None:
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
        socket = f"module-native-protocol-unix socket={self._folder}/s auth-anonymous=1"
        modules = ["-L", " ".join(self.sink_module(self._sink)), "-L", socket]
        self._daemon = subprocess.Popen(
            ["pulseaudio", *options, "--disable-shm=yes", *modules],
            env=self.env,
            stderr=subprocess.DEVNULL,
        )
        wait_for(lambda: self._sink in self.pactl("list", "short", "sources"), "PulseAudio")

    def sink_module(self, sink: str) -> list[str]:
        """Return the arguments of `pactl load-module` for a microphone like this one."""
        shape = [f"rate={self.rate}", f"channels={self.channels}", f"channel_map={self._map}"]
        return ["module-null-sink", f"sink_name={sink}", "format=float32le", "norewinds=1", *shape]

    def pactl(self, *arguments: str) -> str:
        command = ["pactl", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout
