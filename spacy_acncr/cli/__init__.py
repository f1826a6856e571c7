"""The `acncr` command."""

import os
import sys

import typer

from . import build_lm, convert, resolve, score, train

app = typer.Typer(
    help="Coreference resolution for spaCy. Exit status: 0 for success, 1 if any input or "
    "model was bad, 2 for a wrong option.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (resolve.resolve, convert.convert, score.score, train.train, build_lm.build_lm):
    app.command()(_command)


def main() -> None:
    try:
        app(prog_name="acncr")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (OSError, ValueError) as error:
        sys.exit(f"acncr: {error}")
