"""`edgecl classify`, `edgecl listen` and `edgecl localize`."""

import json
import signal
import weakref
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import edgecl
from edgecl.cli import options
from edgecl.cli.stdout import discard_output, when_reader_leaves

if TYPE_CHECKING:
    from edgecl.api.hear import Events

Input = Annotated[
    str | None,
    typer.Argument(help="An audio file, or - for standard input. Without one, the microphone."),
]
Rate = Annotated[
    int | None, typer.Option(metavar="HZ", help="Of raw PCM or the microphone, in hertz.")
]
Channels = Annotated[int | None, typer.Option(metavar="N", help="Of raw PCM or the microphone.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of raw PCM, such as s16le or f32le.")
]
Mqtt = Annotated[
    str | None, typer.Option(metavar="URL", help="Also publish to this broker, for Home Assistant.")
]
SaveClips = Annotated[Path | None, typer.Option(metavar="DIR", help="Keep each event's audio.")]
ClipLimit = Annotated[
    float | None, typer.Option(metavar="MB", help="The room that clips may take. Default: 200.")
]


def classify(
    files: Annotated[list[str], typer.Argument(help="Audio files, or folders of them.")],
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Choose among this task's sounds only.")
    ] = None,
    sensitivity: options.Sensitivity = 0,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Name the sound in each file."""
    from edgecl.api.classify import results
    from edgecl.cli.messages import show_error
    from edgecl.cli.reports import result_text

    failures = []

    def skip(error: edgecl.EdgeclError) -> None:
        failures.append(error)
        show_error(error)

    for result in results(files, model, task, None, sensitivity, skip):
        print(json.dumps(asdict(result)) if as_json else result_text(result), flush=True)
    if failures:
        raise typer.Exit(1)


def listen(
    file: Input = None,
    device: options.Device = None,
    format: options.Format = None,
    rate: Rate = None,
    channels: Channels = None,
    encoding: Encoding = None,
    sensitivity: options.Sensitivity = 0,
    mqtt: Mqtt = None,
    save_clips: SaveClips = None,
    clip_limit_mb: ClipLimit = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Report taught sounds as they happen."""
    _follow(
        edgecl.listen(
            file,
            model=model,
            device=device,
            format=format,
            rate=rate,
            channels=channels,
            encoding=encoding,
            sensitivity=sensitivity,
            view="json" if as_json else "text",
            mqtt=mqtt,
            save_clips=save_clips,
            clip_limit_mb=clip_limit_mb,
        ),
        microphone=file is None,
    )


def localize(
    file: Input = None,
    device: options.Device = None,
    format: options.Format = None,
    all: Annotated[
        bool, typer.Option("--all", help="Report untaught sources too. Needs no model.")
    ] = False,
    yaw: options.Yaw = 0,
    upside_down: options.UpsideDown = False,
    rate: Rate = None,
    channels: Channels = None,
    encoding: Encoding = None,
    sensitivity: options.Sensitivity = 0,
    dcase: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Also write DCASE rows.")
    ] = None,
    classes: options.Classes = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw a picture.")] = None,
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="DCASE labels to draw behind it.")
    ] = None,
    mqtt: Mqtt = None,
    save_clips: SaveClips = None,
    clip_limit_mb: ClipLimit = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Report taught sounds as they happen, and where they come from."""
    _follow(
        edgecl.localize(
            file,
            model=model,
            device=device,
            format=format,
            rate=rate,
            channels=channels,
            encoding=encoding,
            sensitivity=sensitivity,
            all=all,
            yaw=yaw,
            upside_down=upside_down,
            view="json" if as_json else "text",
            mqtt=mqtt,
            save_clips=save_clips,
            clip_limit_mb=clip_limit_mb,
            plot=plot,
            reference=reference,
            dcase=dcase,
            classes=classes,
        ),
        microphone=file is None,
    )


def _follow(events: Events, *, microphone: bool) -> None:
    """Run until the input ends or a signal comes. A second signal does not wait."""

    # Weakly, or the watchers would keep the resampler alive at exit, and soxr would complain.
    watched = weakref.ref(events)

    def stop() -> None:
        if alive := watched():
            alive.stop()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.default_int_handler)
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    if microphone:
        typer.echo("Listening. Ctrl-C stops.", err=True)
    when_reader_leaves(stop)
    try:
        with events:
            for _ in events:
                pass
    except BrokenPipeError:
        discard_output()
