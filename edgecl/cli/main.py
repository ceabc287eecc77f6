"""The entry point: the table of commands, and errors as messages."""

import os
import signal
import sys
from typing import Annotated

import typer

from edgecl.cli import (
    bench_clips,
    bench_seld,
    bench_speed,
    check,
    crnn,
    devices,
    evaluate,
    hear,
    learn,
    manage,
)
from edgecl.cli.messages import show_error, show_messages
from edgecl.cli.stdout import discard_output, prepare_output
from edgecl.errors import EdgeclError

app = typer.Typer(
    help="Teach a device a sound in seconds. It says what it hears and where.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
bench = typer.Typer(
    help="Measure accuracy on public data, or speed on this machine.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

app.command(cls=learn.FreeBackground)(learn.learn_task)
for command in (
    *(hear.classify, hear.listen, hear.localize),
    *(manage.info, manage.forget, manage.rename, manage.undo, manage.export),
    *(devices.devices, check.check, evaluate.evaluate, manage.demo),
):
    # Left to itself, Typer cuts a summary off at the edge of the screen.
    app.command(short_help=str(command.__doc__).splitlines()[0])(command)
for benchmark in (bench_clips.esc50, bench_clips.urbansound8k, bench_seld.seld, bench_speed.speed):
    bench.command()(benchmark)
app.add_typer(crnn.app, name="crnn")
app.add_typer(bench, name="bench")


@app.callback(invoke_without_command=True)
def show_version(
    *, wanted: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False
) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"edgecl {version('edgecl')}")
        raise typer.Exit


def main() -> None:
    # Between calls, OpenBLAS's threads would spin for 2^26 cycles: most of the time between ticks.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, as Ctrl-C does
    prepare_output()
    show_messages()
    try:
        app()  # Typer itself ends quietly on Ctrl-C and on a closed pipe
    except EdgeclError as error:
        show_error(error)
        sys.exit(1)
    except OSError as error:  # as when the results go to a full disk
        show_error(error)
        discard_output()
        sys.exit(1)
