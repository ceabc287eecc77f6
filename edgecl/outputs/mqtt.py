"""Events and Home Assistant sensors over MQTT. Needs the `mqtt` extra."""

import json
import os
import secrets
import ssl
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from edgecl.errors import EdgeclError
from edgecl.outputs.home_assistant import BIRTH_TOPIC, OFFLINE, ONLINE, Device
from edgecl.outputs.output import Output, warn
from edgecl.runtime.events import Step

USERNAME, PASSWORD, CA_FILE = "EDGECL_MQTT_USERNAME", "EDGECL_MQTT_PASSWORD", "EDGECL_MQTT_CA_FILE"
PORTS = {"mqtt": 1883, "mqtts": 8883}
PATIENCE_S = 2.0  # for the broker's first answer and its last; nothing in between waits
KEEPALIVE_S = 30
LONGEST_RETRY_S = 30
BACKLOG_EVENTS = 1000  # about 200 kB


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool
    device_name: str | None


def parse_url(url: str) -> Address:
    """Read `mqtt[s]://HOST[:PORT][/DEVICE-NAME]`. Messages never quote it: it may hold a secret."""
    if "@" in url:
        raise EdgeclError(
            "The MQTT address holds credentials, which other users could read in the process list."
            f"\nPut them in the environment, as {USERNAME} and {PASSWORD}."
        )
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in PORTS and parts.hostname and not (parts.query or parts.fragment):
            host, name = parts.hostname.encode("idna").decode(), unquote(parts.path).strip("/ ")
            port = parts.port or PORTS[parts.scheme]
            return Address(host, port, parts.scheme == "mqtts", name or None)
    raise EdgeclError(
        "The MQTT address is not of the form mqtt://HOST[:PORT][/DEVICE-NAME], or mqtts://... for "
        "TLS.\nFor example: --mqtt mqtt://homeassistant.local/kitchen"
    )


class Mqtt(Output):
    """Publishes from paho's thread, which reconnects for as long as it takes.

    While the broker is away the latest events wait in a backlog. Sensors are not replayed: each
    new connection gets their discovery and their present state.
    """

    def __init__(self, url: str, labels: Sequence[str], *, directions: bool) -> None:
        self._address = address = parse_url(url)
        self._broker = f"the MQTT broker at {address.host}:{address.port}"
        self._device = Device(address.device_name, labels, directions=directions)
        self._client = _client(tls=address.tls)
        self._client.will_set(self._device.availability_topic, OFFLINE, qos=1, retain=True)
        self._client.on_connect = lambda _, __, ___, reason, ____: self._on_answer(reason)
        self._client.on_subscribe = lambda *_: self._on_subscribed()
        self._client.on_connect_fail = lambda *_: self._on_failure(sys.exception())
        self._client.on_disconnect = lambda *_: self._on_trouble("closed the connection")
        self._client.on_message = lambda _, __, message: self._on_message(message)
        self._lock = threading.Lock()
        self._answered = threading.Event()
        self._backlog: deque[str] = deque(maxlen=BACKLOG_EVENTS)
        self._sent: dict[str, str] = {}
        self._refusal: str | None = None
        self._connected = self._warned = self._running = self._closed = False

    def __enter__(self) -> Self:
        self._client.connect_async(self._address.host, self._address.port, KEEPALIVE_S)
        self._client.loop_start()
        answered = self._answered.wait(PATIENCE_S)
        self._running = True
        if refusal := self._refusal:
            self.close()
            raise EdgeclError(f"Cannot use {self._broker}: it {refusal}.")
        if not answered:
            warn(f"{self._broker} has not answered yet; listening meanwhile")
        return self

    def write(self, step: Step) -> None:
        with self._lock:
            for event in step.events:
                self._device.follow(event)
                self._backlog.append(json.dumps(event.to_dict()))
                self._publish()

    def set_labels(self, labels: Sequence[str]) -> None:
        with self._lock:
            self._device.set_labels(labels)
            self._publish()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        undelivered = bool(self._backlog)
        if self._connected:
            # Acknowledgements come in order, so this one vouches for every event before it.
            goodbye = self._client.publish(self._device.availability_topic, OFFLINE, 1, retain=True)
            undelivered = True
            with suppress(RuntimeError):
                goodbye.wait_for_publish(PATIENCE_S)
                undelivered = not goodbye.is_published()
        if undelivered:
            warn(f"{self._broker} did not confirm the last messages")
        self._client.disconnect()  # paho's thread ends by itself; joining it could hang

    def _publish(self) -> None:
        """Bring the broker up to date. An empty payload clears a topic and deletes its sensor."""
        if not self._connected or self._closed:
            return
        retained = self._device.retained()
        for topic, payload in (dict.fromkeys(self._sent, "") | retained).items():
            if self._sent.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
        self._sent = retained
        while self._backlog:
            self._client.publish(self._device.event_topic, self._backlog.popleft(), qos=1)

    def _publish_everything(self) -> None:
        self._sent = dict.fromkeys(self._sent, "stale")
        self._publish()

    def _on_answer(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            denied = reason in ("Not authorized", "Bad user name or password")
            advice = f". Check {USERNAME} and {PASSWORD}" if denied else ""
            self._on_trouble(f"refused the connection ({reason}){advice}", mistake=denied)
            return
        topics = (BIRTH_TOPIC, self._device.availability_topic, self._device.discovery_filter)
        self._client.subscribe([(topic, 0) for topic in topics])

    def _on_subscribed(self) -> None:
        """Only now publish: by this time paho has sent again what the last connection lost."""
        with self._lock:
            if self._closed:
                self._client.disconnect()
                return
            if self._warned:
                print(f"Connected to {self._broker}.", file=sys.stderr, flush=True)
            self._connected, self._warned = True, False
            self._publish_everything()
        self._answered.set()

    def _on_failure(self, error: BaseException | None) -> None:
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = f"Set {CA_FILE} to its authority's PEM file, and check the host name"
            why = error.verify_message.rstrip(".")
            self._on_trouble(f"has an untrusted certificate ({why}). {advice}", mistake=True)
        else:
            self._on_trouble(f"cannot be reached ({error})")

    def _on_trouble(self, what: str, *, mistake: bool = False) -> None:
        """Warn once an outage. A mistake in the settings that shows at the start is an error.

        It takes no lock, because paho may call it while holding the one that `publish` needs.
        """
        self._connected = False
        if mistake:
            self._refusal = what
        if (self._running or not mistake) and not (self._warned or self._closed):
            warn(f"{self._broker} {what}. Listening goes on while edgecl retries.")
        self._warned = True
        self._answered.set()

    def _on_message(self, message: MQTTMessage) -> None:
        with self._lock:
            if message.topic == BIRTH_TOPIC:
                if message.payload == ONLINE.encode():
                    self._publish_everything()
            elif message.topic == self._device.availability_topic:
                # After a power cut, the last run's will can arrive later than this run's greeting.
                late_will = message.payload == OFFLINE.encode() and not message.retain
                if late_will and self._device.hearing:
                    self._sent[message.topic] = OFFLINE
                    self._publish()
            elif message.retain and message.topic not in self._device.retained():
                self._client.publish(message.topic, "", retain=True)  # forgotten since an old run


def _client(*, tls: bool) -> Client:
    client = Client(CallbackAPIVersion.VERSION2, client_id=f"edgecl{secrets.token_hex(8)}")
    client.reconnect_delay_set(max_delay=LONGEST_RETRY_S)
    if username := os.environ.get(USERNAME):
        client.username_pw_set(username, os.environ.get(PASSWORD))
    if tls:
        try:
            context = ssl.create_default_context(cafile=os.environ.get(CA_FILE) or None)
        except OSError as error:
            raise EdgeclError(
                f"Cannot read the certificate that {CA_FILE} names: {error.strerror}.\n"
                "Set it to a PEM file, or unset it to trust the system's authorities."
            ) from error
        client.tls_set_context(context)
    return client
