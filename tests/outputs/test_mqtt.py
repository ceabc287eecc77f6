import json
import os
import re
import signal
import subprocess
import sys

import pytest

from edgecl.errors import EdgeclError
from edgecl.outputs import home_assistant
from edgecl.outputs.mqtt import BACKLOG_EVENTS, Address, Mqtt, parse_url
from edgecl.runtime.events import Event, Step
from tests.rigs.mosquitto import Broker, wait_until
from tests.rigs.steps import AWKWARD_LABELS, Heard, play

AVAILABILITY, EVENTS = "edgecl/hall/availability", "edgecl/hall/event"
# The form that Home Assistant's documentation gives for discovery topics.
DISCOVERY = re.compile(r"homeassistant/(binary_sensor|sensor)/[\w-]+/[\w-]+/config", re.ASCII)


@pytest.fixture
def idle_broker(tmp_path, monkeypatch):
    for name in ("USERNAME", "PASSWORD", "CA_FILE"):
        monkeypatch.delenv(f"EDGECL_MQTT_{name}", raising=False)
    broker = Broker(tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def broker(idle_broker):
    idle_broker.start()
    return idle_broker


def hall(broker, labels=("dog",), *, directions=False):
    return Mqtt(f"{broker.url}/hall", labels, directions=directions)


def sensors(watcher):
    return [json.loads(text) for topic, text in watcher.latest().items() if DISCOVERY.match(topic)]


def names(watcher):
    return sorted(sensor["name"] for sensor in sensors(watcher))


def step(*events):
    return Step(1.0, -40.0, events)


def test_the_discovered_sensors_follow_a_sound_and_its_direction(broker):
    watcher = broker.watch()
    with hall(broker, ["dog", "bell"], directions=True) as output:
        play(output, [Heard("dog", range(2, 9), 40), Heard("dog", range(5, 12), -90)], 15)
    watcher.expect(AVAILABILITY, "offline")
    found = {sensor["name"]: sensor for sensor in sensors(watcher)}
    assert watcher.history(found["dog"]["state_topic"]) == ["OFF", "ON", "OFF"]
    assert watcher.history(found["bell"]["state_topic"]) == ["OFF"]
    assert watcher.history(found["Direction"]["state_topic"]) == ["40.0", "-90.0"]
    assert watcher.history(found["dog"]["availability_topic"]) == ["online", "offline"]
    assert json.loads(watcher.latest()[found["dog"]["json_attributes_topic"]])["azimuth"] == -90
    kinds = [json.loads(text)["type"] for text in watcher.history(EVENTS)]
    assert kinds == ["start", "start", "end", "end"]


def test_awkward_labels_and_device_names_each_get_their_own_sensor(broker):
    watcher = broker.watch()
    with (
        hall(broker, AWKWARD_LABELS) as first,
        Mqtt(f"{broker.url}/K%C3%BCche%20%23+", AWKWARD_LABELS, directions=False),
    ):
        play(first, [Heard(label, range(3)) for label in AWKWARD_LABELS], 4)
        wait_until(lambda: len(sensors(watcher)) == 2 * len(AWKWARD_LABELS))
    watcher.expect(AVAILABILITY, "offline")
    for key in ("unique_id", "state_topic"):
        assert len({sensor[key] for sensor in sensors(watcher)}) == 2 * len(AWKWARD_LABELS)
    for sensor in sensors(watcher):
        assert ("ON" in watcher.history(sensor["state_topic"])) == (
            sensor["device"]["name"] == "hall"
        )
    assert {json.loads(text)["label"] for text in watcher.history(EVENTS)} == set(AWKWARD_LABELS)


def test_cloned_cards_in_two_boards_get_different_default_ids(tmp_path, monkeypatch):
    serial = tmp_path / "serial-number"
    monkeypatch.setattr(home_assistant, "IDENTITY_FILES", (tmp_path / "absent", serial))
    ids = []
    for number in (b"1000a\0", b"1000b\0", b"1000a\0"):
        serial.write_bytes(number)
        ids.append(home_assistant.machine_id())
    assert ids[0] == ids[2] != ids[1]


def test_sensors_come_and_go_with_the_model_also_between_runs(broker):
    watcher = broker.watch()
    with hall(broker, ["dog", "cat"]) as output:
        output.set_labels(["dog", "bell"])
        wait_until(lambda: names(watcher) == ["bell", "dog"])
    with hall(broker, ["bell"]):
        wait_until(lambda: names(watcher) == ["bell"])


def test_home_assistants_birth_message_brings_discovery_again(broker):
    watcher = broker.watch()
    with hall(broker):
        watcher.expect(AVAILABILITY, "online")
        watcher.messages.clear()
        watcher.client.publish("homeassistant/status", "online")
        wait_until(lambda: names(watcher) == ["dog"])


def test_the_device_is_unavailable_while_its_microphone_is(broker):
    watcher = broker.watch()
    with hall(broker) as output:
        for status in ("gap", "disconnected", "reconnected", "dead", "gap", "alive"):
            output.write(step(Event("status", 1.0, status=status, message="")))
    wait_until(lambda: len(watcher.history(AVAILABILITY)) == 6)
    told = [
        json.loads(text)["status"] if topic == EVENTS else text
        for topic, text in watcher.messages
        if topic in (AVAILABILITY, EVENTS)
    ]
    assert told[:6] == ["online", "gap", "offline", "disconnected", "online", "reconnected"]
    assert told[6:] == ["offline", "dead", "gap", "online", "alive", "offline"]


def test_a_killed_run_leaves_its_will_and_a_live_run_overrules_it(broker):
    watcher = broker.watch()
    code = (
        "import sys; from edgecl.outputs.mqtt import Mqtt\n"
        "with Mqtt(sys.argv[1], ['dog'], directions=False): input()"
    )
    command = [sys.executable, "-c", code, f"{broker.url}/hall"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as old_run:
        watcher.expect(AVAILABILITY, "online")
        with hall(broker):
            wait_until(lambda: len(watcher.history(AVAILABILITY)) == 2)
            old_run.kill()
            wait_until(lambda: watcher.history(AVAILABILITY)[2:] == ["offline", "online"])


def test_a_late_or_restarted_broker_gets_discovery_and_the_present_state(idle_broker, caplog):
    with hall(idle_broker) as output:
        assert "cannot be reached" in caplog.text
        output.write(step(Event("start", 1.0, 1, "dog", 0.9)))
        for _ in range(2):
            idle_broker.start()
            watcher = idle_broker.watch()
            watcher.expect(AVAILABILITY, "online")
            watcher.expect("edgecl/hall/sound/dog", "ON")
            wait_until(lambda watcher=watcher: names(watcher) == ["dog"])
            idle_broker.stop()


def test_only_the_latest_events_wait_for_a_broker_that_is_down(idle_broker):
    with hall(idle_broker) as output:
        for number in range(BACKLOG_EVENTS + 50):
            output.write(step(Event("end", 1.0, number, "dog", 0.9)))
        with output._lock:  # keeps the device from publishing before the watcher is there
            idle_broker.start()
            watcher = idle_broker.watch()
        wait_until(lambda: len(watcher.history(EVENTS)) == BACKLOG_EVENTS)
    ids = [json.loads(text)["id"] for text in watcher.history(EVENTS)]
    assert ids == list(range(50, BACKLOG_EVENTS + 50))


def test_events_keep_their_order_across_a_lost_connection(broker):
    with hall(broker) as output:
        # An echo of the greeting would hold paho's thread at the lock below.
        output._client.on_message = None
        output._client.publish("caught-up", qos=1).wait_for_publish()
        broker.process.send_signal(signal.SIGSTOP)
        os.waitpid(broker.process.pid, os.WUNTRACED)
        for number in range(40):
            output.write(step(Event("end", 1.0, number, "dog", 0.9)))
        with output._lock:  # losing the connection must not wait for it
            broker.process.kill()
            wait_until(lambda: not output._connected)
            broker.stop()
        for number in range(40, 80):
            output.write(step(Event("end", 1.0, number, "dog", 0.9)))
        with output._client._out_message_mutex:  # holds back paho until the watcher is there
            broker.start()
            watcher = broker.watch()
        wait_until(lambda: len(watcher.history(EVENTS)) == 80)
    assert [json.loads(text)["id"] for text in watcher.history(EVENTS)] == list(range(80))


def test_a_frozen_broker_holds_up_neither_detection_nor_the_exit(broker, caplog):
    with hall(broker) as output:
        broker.process.send_signal(signal.SIGSTOP)
        play(output, [Heard("dog", range(0, 3000, 2))], 3000)
    assert "did not confirm" in caplog.text


def test_tls_needs_a_trusted_certificate_and_the_right_password(idle_broker, monkeypatch):
    url, certificate = idle_broker.secure("pi", "pa ss@wörd")
    idle_broker.start()
    watcher = idle_broker.watch()

    def run():
        with Mqtt(f"{url}/hall", ["dog"], directions=False) as output:
            play(output, [Heard("dog", range(2))], 3)

    monkeypatch.setenv("EDGECL_MQTT_USERNAME", "pi")
    monkeypatch.setenv("EDGECL_MQTT_PASSWORD", "wrong")
    with pytest.raises(EdgeclError, match="untrusted certificate"):
        run()
    monkeypatch.setenv("EDGECL_MQTT_CA_FILE", f"{certificate}.absent")
    with pytest.raises(EdgeclError, match="Cannot read the certificate"):
        run()
    monkeypatch.setenv("EDGECL_MQTT_CA_FILE", str(certificate))
    with pytest.raises(EdgeclError, match="Check EDGECL_MQTT_USERNAME"):
        run()
    assert not watcher.messages
    monkeypatch.setenv("EDGECL_MQTT_PASSWORD", "pa ss@wörd")
    run()
    wait_until(lambda: len(watcher.history(EVENTS)) == 2)


def test_addresses_have_default_ports():
    assert parse_url("mqtt://Hub.local/") == Address("hub.local", 1883, False, None)
    assert parse_url("mqtts://[::1]/back door") == Address("::1", 8883, True, "back door")


@pytest.mark.parametrize(
    "url",
    ["", "hub", "http://hub", "mqtt://", "mqtt://hub:x", "mqtt://a..b", "mqtt://me:secret@hub"],
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(EdgeclError, match="The MQTT address") as error:
        parse_url(url)
    assert "secret" not in str(error.value)
