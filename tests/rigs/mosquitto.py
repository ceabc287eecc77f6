"""A real Mosquitto broker on loopback, and a subscriber that watches it."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

HOST = "127.0.0.1"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.01)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


class Broker:
    """Anonymous on `port`. `secure` adds a TLS listener that needs a password."""

    def __init__(self, folder: Path) -> None:
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if self._program is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("mosquitto is not installed")
        self._folder, self.port = folder, free_port()
        self._settings = [f"user {getpass.getuser()}", "per_listener_settings true"]
        self._settings += [f"listener {self.port} {HOST}", "allow_anonymous true"]
        self._watchers: list[Watcher] = []
        self.process: subprocess.Popen | None = None
        self.url = f"mqtt://{HOST}:{self.port}"

    def secure(self, username: str, password: str) -> tuple[str, Path]:
        """Return the TLS listener's address and its self-signed certificate."""
        key, certificate, passwords = (self._folder / name for name in ("key", "crt", "passwords"))
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        names = ["-subj", "/CN=broker", "-addext", f"subjectAltName=IP:{HOST}"]
        for command in (
            [*request.split(), *names, "-keyout", key, "-out", certificate],
            ["mosquitto_passwd", "-b", "-c", passwords, username, password],
        ):
            subprocess.run(command, check=True, capture_output=True)
        port = free_port()
        self._settings += [f"listener {port} {HOST}", f"password_file {passwords}"]
        self._settings += [f"certfile {certificate}", f"keyfile {key}"]
        return f"mqtts://{HOST}:{port}", certificate

    def start(self) -> None:
        path, log = self._folder / "mosquitto.conf", self._folder / "mosquitto.log"
        path.write_text("\n".join(self._settings) + "\n")
        with log.open("w") as file:
            self.process = subprocess.Popen([self._program, "-c", path], stderr=file)
        wait_until(lambda: " running" in log.read_text())

    def stop(self) -> None:
        """Kill the broker, which forgets every retained message."""
        while self._watchers:
            self._watchers.pop().client.disconnect()
        if self.process:
            self.process.kill()
            self.process.wait()

    def watch(self) -> Watcher:
        self._watchers.append(Watcher(self.port))
        return self._watchers[-1]


class Watcher:
    """Subscribes to everything, as Home Assistant would."""

    def __init__(self, port: int) -> None:
        self.messages: list[tuple[str, str]] = []
        subscribed = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = lambda _, __, message: self.messages.append(
            (message.topic, message.payload.decode())
        )
        self.client.connect(HOST, port)
        self.client.subscribe("#")
        self.client.loop_start()
        wait_until(lambda: subscribed)

    def history(self, topic: str) -> list[str]:
        return [payload for name, payload in list(self.messages) if name == topic]

    def latest(self) -> dict[str, str]:
        return {topic: payload for topic, payload in dict(list(self.messages)).items() if payload}

    def expect(self, topic: str, payload: str) -> None:
        wait_until(lambda: self.latest().get(topic) == payload)
