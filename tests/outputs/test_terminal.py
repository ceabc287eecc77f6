import pytest

from edgecl.outputs.compass import Compass, draw
from edgecl.outputs.terminal import EventLog, describe
from edgecl.runtime.events import Event
from tests.rigs.steps import Heard, play


def test_the_log_says_what_where_and_for_how_long(capsys):
    with EventLog() as log:
        play(log, [Heard("dog", range(10, 25), 88, -20), Heard(None, range(30, 32), -179)], 40)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:3] == [
        "1.1 s start dog 0.90 +88° left, 20° down",
        "2.6 s end dog 0.90 +88° left, 20° down for 1.5 s",
        "3.1 s start (untaught) -179° back",
    ]


def test_a_live_event_shows_the_time_of_day():
    event = Event("status", 9.0, status="gap", message="Lost\n2 s", utc="2026-03-01T10:20:30.500Z")
    assert describe(event).endswith(":30     9.0 s  gap: Lost 2 s")


@pytest.mark.parametrize("view", [EventLog, Compass])
def test_escape_codes_and_markup_in_a_label_stay_text(view, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with view() as output:
        play(output, [Heard("[/red]\x1b[2J", range(9), 0)], 10)
    shown = capsys.readouterr().out
    assert "[/red]" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("azimuth", "down", "right"), [(0, -1, 0), (90, 0, -1), (180, 1, 0), (-90, 0, 1), (45, -1, -1)]
)
def test_the_compass_shows_the_front_at_the_top_and_the_left_on_the_left(azimuth, down, right):
    text = draw([Event("start", 1, 1, "dog", 0.9, azimuth)], {1: -36.0}, input_db=-60).plain
    lines = text.splitlines()

    def place(mark):
        return next((row, line.index(mark)) for row, line in enumerate(lines) if mark in line[:30])

    signs = [(a > b) - (a < b) for a, b in zip(place("A"), place("+"), strict=True)]
    assert signs == [down, right]
    assert "A  dog" in text
    assert "██████░░░░░░  -36 dB" in text
