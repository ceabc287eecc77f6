"""A stream as a Home Assistant device: the retained MQTT messages that describe it.

See https://www.home-assistant.io/integrations/mqtt/#mqtt-discovery.
"""

import hashlib
import json
import re
import socket
from collections.abc import Sequence
from pathlib import Path

from edgecl.datasets.labels import label_key, printable
from edgecl.runtime.events import Event

DISCOVERY_PREFIX = "homeassistant"
BIRTH_TOPIC = f"{DISCOVERY_PREFIX}/status"
ONLINE, OFFLINE = "online", "offline"
SOUND = {"device_class": "sound"}
ANGLE = {"unit_of_measurement": "°", "icon": "mdi:compass-outline"}
ATTRIBUTES = ("label", "score", "azimuth", "elevation")
# Each status that leaves the device deaf, and the one that ends it.
CURES = {"disconnected": "reconnected", "stalled": "reconnected", "dead": "alive"}
# Pis share a default host name and cloned cards share a machine id, but boards differ in serial.
IDENTITY_FILES = (Path("/etc/machine-id"), Path("/sys/firmware/devicetree/base/serial-number"))


def topic_id(name: str) -> str:
    """Return an id in Home Assistant's alphabet, `[a-zA-Z0-9_-]`, distinct for each name."""
    key = label_key(name)
    plain = "-".join(re.findall("[a-z0-9_]+", key))
    return plain if plain == key.replace(" ", "-") and "-" not in key else _hashed(plain, key)


def machine_id() -> str:
    """Return this machine's default device id: its host name and a digest of its identity."""
    host = socket.gethostname()
    marks = [path.read_bytes().hex() for path in IDENTITY_FILES if path.is_file()]
    return _hashed(re.sub("[^a-z0-9]", "-", host.lower()), host + "".join(marks))


def _hashed(stem: str, text: str) -> str:
    return f"{stem}-{hashlib.sha256(text.encode()).hexdigest()[:8]}".lstrip("-")


class Device:
    """Follows a stream's events, and says what the broker should hold for it now."""

    def __init__(self, name: str | None, labels: Sequence[str], *, directions: bool) -> None:
        self._id = topic_id(name) if name else machine_id()
        self._name = printable(name or f"edgecl {socket.gethostname()}")
        self._directions = directions
        self._root = f"edgecl/{self._id}"
        self.event_topic = f"{self._root}/event"
        self.availability_topic = f"{self._root}/availability"
        self.discovery_filter = f"{DISCOVERY_PREFIX}/+/edgecl_{self._id}/+/config"
        self._awaited: set[str | None] = set()
        self._open: dict[int | None, str | None] = {}
        self._details: dict[str | None, str] = {}
        self._direction: dict[str, str] = {}
        self.set_labels(labels)

    @property
    def hearing(self) -> bool:
        return not self._awaited

    def set_labels(self, labels: Sequence[str]) -> None:
        self._topics = {label: f"{self._root}/sound/{topic_id(label)}" for label in labels}
        self._discovery = dict(
            self._entity("binary_sensor", f"sound_{topic_id(label)}", label, topic, SOUND)
            for label, topic in self._topics.items()
        )
        if self._directions:
            topic = f"{self._root}/direction"
            self._discovery.update([self._entity("sensor", "direction", "Direction", topic, ANGLE)])

    def follow(self, event: Event) -> None:
        if event.type == "status":
            self._awaited.discard(event.status)
            if event.status in CURES:
                self._awaited.add(CURES[event.status])
            return
        if event.type == "end":
            self._open.pop(event.id, None)
        else:
            self._open[event.id] = event.label
        details = json.dumps({name: getattr(event, name) for name in ATTRIBUTES})
        self._details[event.label] = details
        if event.azimuth is not None and event.type != "end":
            self._direction[f"{self._root}/direction/attributes"] = details
            self._direction[f"{self._root}/direction"] = str(event.azimuth)

    def retained(self) -> dict[str, str]:
        """Return payloads by topic, in an order that lets an automation read fresh attributes."""
        messages = self._discovery | self._direction
        for label, topic in self._topics.items():
            messages[f"{topic}/attributes"] = self._details.get(label, "{}")
            messages[topic] = "ON" if label in self._open.values() else "OFF"
        return messages | {self.availability_topic: ONLINE if self.hearing else OFFLINE}

    def _entity(
        self, component: str, key: str, name: str, topic: str, options: dict[str, str]
    ) -> tuple[str, str]:
        node = f"edgecl_{self._id}"
        config = {
            "name": printable(name),
            "unique_id": f"{node}/{key}",
            "state_topic": topic,
            "json_attributes_topic": f"{topic}/attributes",
            "availability_topic": self.availability_topic,
            "device": {"identifiers": [node], "name": self._name, "model": "edgecl"},
        }
        return f"{DISCOVERY_PREFIX}/{component}/{node}/{key}/config", json.dumps(config | options)
