"""`armtwist search`."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

from .._options import SHAPING
from . import options as o
from .terminal import print_json, print_table, say, say_verbatim, warn

if TYPE_CHECKING:
    from .._studies.search import Search

_SEARCH = "Search"
_COLUMNS = {"found": "this attack", "catalogue": "best fixed attack", "clean": "no attack"}


@o.taking(*SHAPING)
def search(
    attack: Annotated[o.Texts, o.option("SPEC", "An attack of your own to start from. Repeatable.")] = None,
    goal: Annotated[o.Text, o.option("regret|share|broken", "The mean to maximise.", "regret", _SEARCH)] = None,
    blind: Annotated[bool, o.flag("--blind", "Try only attacks that do not see the pull.", _SEARCH)] = False,
    exact: Annotated[bool, o.flag("--exact", "Also the true optimum, for two 0/1 arms.", _SEARCH)] = False,
    time_limit: Annotated[o.Text, o.option("SECONDS", "The most time, compiling apart.", "60", _SEARCH)] = None,
    engine: o.Engine = None,
    workers: o.Workers = None,
    plot: Annotated[o.Text, o.option("FILE", "Draw the goal against time, as PNG, PDF or SVG.")] = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Find the strongest attack on a learner, within the threat limits.

    \b
    Example:
      armtwist search --rewards bernoulli --means 0.7,0.5,0.3 --learner exp3 --horizon 50000 --budget 500
    """
    settings = {**locals()}
    from .._base.figures import check_figure_path
    from .._scenario.from_options import given, scenario_from
    from .._studies.search.procedure import run_search

    if plot:
        check_figure_path(plot)
    chosen = given(settings, ("attack", "goal", "blind", "exact", "time_limit", "engine", "workers"))
    found = run_search(scenario_from(options), **chosen)
    if plot:
        found.plot(plot, width="page")
    for warning in (*found.warnings, *found.flags.values()):
        warn(warning)
    if json:
        print_json(found.to_dict())
    else:
        _print_outcome(found)


def _print_outcome(found: "Search") -> None:
    from .._running.measures import MEASURES

    say(found._title, style="bold")
    say()
    say_verbatim(f"  --attack {shlex.quote(found.attack)}")
    say()
    say(f"{found.description} {found._method}")
    say()
    results = found._results
    figures = [found._figures(result) for result in results.values()]
    rows = [(MEASURES[name], *(str(each[name]) for each in figures)) for name in figures[0]]
    print_table(("", *(_COLUMNS[role] for role in results)), rows)
    say()
    if "catalogue" in results:
        say(f"The best fixed attack of the catalogue is {results['catalogue']._scenario.attack}.")
    if found.optimum is not None:
        say(found._optimum_in_words, style="bold")
