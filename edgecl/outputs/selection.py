"""From a command's options to its outputs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from edgecl.datasets.dcase import read_classes, read_labels
from edgecl.errors import EdgeclError, require_extra
from edgecl.outputs.clips import DEFAULT_LIMIT_MB, Clips
from edgecl.outputs.dcase import DcaseFile
from edgecl.outputs.json_lines import JsonLines
from edgecl.outputs.output import Output
from edgecl.outputs.terminal import EventLog
from edgecl.runtime.events import Step

View = Literal["text", "json"] | None  # how events are printed, if at all


class Outputs(Output):
    """Several outputs as one."""

    def __init__(self, members: Sequence[Output]) -> None:
        self._members = members

    def write(self, step: Step) -> None:
        for member in self._members:
            member.write(step)

    def set_labels(self, labels: Sequence[str]) -> None:
        for member in self._members:
            member.set_labels(labels)


@contextmanager
def open_outputs(
    labels: Sequence[str],
    *,
    directions: bool = False,
    live: bool = False,
    view: View = None,
    mqtt: str | None = None,
    save_clips: str | Path | None = None,
    clip_limit_mb: float | None = None,
    plot: str | Path | None = None,
    reference: str | Path | None = None,
    dcase: str | Path | None = None,
    classes: str | Path | None = None,
) -> Iterator[Output]:
    """Open what the options of `listen` or `localize` (which has `directions`) ask for.

    `live` says that the audio arrives in real time. Extras are imported only if they are used.
    """
    if classes is None and (dcase or reference):
        raise EdgeclError(
            f"{'--dcase' if dcase else '--reference'} needs to know each class's number.\n"
            "Add --classes FILE, with one name a line, in index order."
        )
    if reference and not plot:
        raise EdgeclError("--reference is only drawn in a picture. Add --plot FILE.png.")
    if dcase and Path(dcase).resolve() in [
        Path(path).resolve() for path in (classes, reference) if path
    ]:
        raise EdgeclError("--dcase names a file that is also an input. Choose another name.")
    if dcase and Path(dcase).is_file() and Path(dcase).suffix.lower() != ".csv":
        raise EdgeclError(
            f"--dcase would overwrite {str(dcase)!r}. Give it the name of a .csv file to write."
        )
    if clip_limit_mb is not None and not save_clips:
        raise EdgeclError("--clip-limit-mb limits saved clips. Add --save-clips DIR.")
    names = read_classes(classes) if classes else []
    chosen: list[Output] = []
    if plot:
        require_extra("plot", "matplotlib", purpose="--plot")
        from edgecl.outputs.plot import Plot, reference_marks

        truth = read_labels(reference, class_count=len(names)) if reference else None
        chosen.append(Plot(Path(plot), reference_marks(truth, names) if truth else ()))
    if save_clips:
        chosen.append(
            Clips(
                Path(save_clips),
                limit_mb=DEFAULT_LIMIT_MB if clip_limit_mb is None else clip_limit_mb,
            )
        )
    if mqtt is not None:
        require_extra("mqtt", "paho", purpose="--mqtt")
        from edgecl.outputs.mqtt import Mqtt

        chosen.append(Mqtt(mqtt, labels, directions=directions))
    if dcase:  # after all that can refuse to start, because it empties its file
        chosen.append(DcaseFile(Path(dcase), names, labels))
    if view:
        chosen.append(JsonLines() if view == "json" else _view(compass=directions and live))
    with ExitStack() as stack:
        yield Outputs([stack.enter_context(output) for output in chosen])


def _view(*, compass: bool) -> Output:
    if compass and sys.stdout.isatty():
        from edgecl.outputs.compass import Compass

        return Compass()
    return EventLog()
