"""The entry point: the table of commands, and errors as messages."""

import sys

import typer

from edgecl.errors import EdgeclError

app = typer.Typer(
    help="Teach a device a sound in seconds. It says what it hears and where.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except EdgeclError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
