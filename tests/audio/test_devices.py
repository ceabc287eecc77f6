import pytest

from edgecl.audio.devices import Device, choose_device
from edgecl.audio.microphone import find_again
from edgecl.errors import EdgeclError

ZOOM = Device(0, "H3-VR: USB Audio (hw:1,0)", 4, 48_000)
ARRAY = Device(1, "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", 6, 16_000)
SYSTEM = Device(2, "sysdefault", 128, 48_000)
DEFAULT = Device(3, "default", 32, 44_100, default=True)
DEVICES = [ZOOM, ARRAY, SYSTEM, DEFAULT]


@pytest.mark.parametrize(
    ("wanted", "device"),
    [
        (None, DEFAULT),
        ("default", DEFAULT),
        (" respeaker ", ARRAY),
        ("hw:1,0", ZOOM),
        ("H3-VR: USB Audio (hw:2,0)", ZOOM),  # noted before a reboot renumbered the cards
    ],
)
def test_choice_by_name(wanted, device):
    assert choose_device(DEVICES, wanted) == device


@pytest.mark.parametrize("wanted", ["webcam", "hw:5,0", "(hw:5,0)", "2"])
def test_nothing_stands_in_for_a_missing_device(wanted):
    with pytest.raises(EdgeclError, match="No input is named"):
        choose_device(DEVICES, wanted)


def test_an_ambiguous_name_lists_only_the_candidates():
    with pytest.raises(EdgeclError, match=r"(?s)fits 2 inputs.*H3-VR.*ReSpeaker[^\n]*$"):
        choose_device(DEVICES, "usb")


def test_no_devices():
    with pytest.raises(EdgeclError, match="No microphone was found"):
        choose_device([], None)


def test_a_replugged_device_is_found_under_its_new_number_and_its_twin_is_not():
    moved = Device(5, "H3-VR: USB Audio (hw:3,0)", 4, 48_000)
    assert find_again(ZOOM, [ARRAY, moved], twins=set()) == moved
    assert find_again(ZOOM, [ARRAY, moved], twins={moved.name}) is None


def test_use_names_the_firmware_when_raw_channels_are_missing():
    assert ARRAY.use == "listen; localize as respeaker-usb"
    assert "six-channel firmware" in Device(0, ARRAY.name, 1, 16_000).use
    assert ZOOM.format is None  # its menu chooses among three formats
