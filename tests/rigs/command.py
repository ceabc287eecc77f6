"""The installed `edgecl` command, run as a user runs it."""

import json
import subprocess
import sys
import threading
from pathlib import Path

from tests.rigs.virtual_microphone import PATIENCE_S, wait_for

EDGECL = Path(sys.executable).with_name("edgecl")


def run(*arguments, status=0, **options):
    """Run to the end, and check the exit status and that there was no traceback."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run([EDGECL, *map(str, arguments)], text=True, **streams | options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


class Running:
    """A command whose output is collected as it comes. It is killed at the end of a `with`."""

    def __init__(self, *arguments, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [EDGECL, *map(str, arguments)], stderr=subprocess.PIPE, **streams | options
        )
        self._lines, self._messages, self._seen = [], [], 0
        self._readers = [
            threading.Thread(target=self._collect, args=pair)
            for pair in ((self.process.stdout, self._lines), (self.process.stderr, self._messages))
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def results(self):
        return [json.loads(line) for line in list(self._lines)]

    @property
    def messages(self):
        return "".join(self._messages)

    def wait_for_message(self, text):
        self._wait(lambda: text in self.messages, repr(text))

    def wait_for_event(self, **fields):
        """Return the first event with these fields after the one last waited for."""

        def places():
            later = list(enumerate(self.results))[self._seen :]
            return [place for place, event in later if fields.items() <= event.items()]

        self._wait(places, str(fields))
        self._seen = places()[0] + 1
        return self.results[self._seen - 1]

    def finish(self, signal=None):
        """Return the exit status, after sending `signal` if there is one."""
        if signal is not None:
            self.process.send_signal(signal)
        status = self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in self.messages
        return status

    def _wait(self, condition, what):
        wait_for(lambda: condition() or not any(x.is_alive() for x in self._readers), what)
        assert condition(), f"it ended before {what}: {self.messages}"

    @staticmethod
    def _collect(stream, lines):
        for line in stream or ():
            lines.append(line.decode())
