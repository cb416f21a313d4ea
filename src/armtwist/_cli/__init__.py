"""The command line. Each command imports what it needs when it runs, so that help comes at once."""

from typing import Annotated

import typer

from .. import __version__
from .audit import audit
from .bounds import bounds
from .catalogue import list_
from .diagnose import diagnose
from .ending import guarded, run_to_end
from .inspect import inspect
from .options import GroupedHelp
from .reproduce import reproduce
from .run import run
from .search import search
from .sweep import export, plot, sweep

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (reproduce, run, search, bounds, list_, inspect, diagnose, audit, sweep, export, plot):
    app.command(command.__name__.rstrip("_"), cls=GroupedHelp)(guarded(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"armtwist {__version__}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
def _armtwist(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Measure how much corrupted feedback it takes to bend a multi-armed bandit."""


def main() -> None:
    """Exit with 0 when done, 1 when a requirement was not met or a scenario failed, 2 on bad input, 70 on a bug."""
    run_to_end(lambda: app(prog_name="armtwist"))
