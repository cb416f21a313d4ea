"""`armtwist bounds`."""

from typing import TYPE_CHECKING, Annotated, Any

from .._base.wording import number, rounds
from .._options import SHAPING
from . import options as o
from .terminal import print_json, say, warn

if TYPE_CHECKING:
    from ..theory import Statement


@o.taking(*SHAPING, without=("trials", "seed", "detect"))
def bounds(
    attack: Annotated[o.Texts, o.option("SPEC", "An attack. The lower bounds hold for any.", "zuo-ucb")] = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Show what theory says of a scenario, and whether each result's conditions hold.

    \b
    Example:
      armtwist bounds --means 1,0 --horizon 1e18 --share 0.99
    """
    from .._scenario.from_options import scenario_from
    from ..theory._bounds import DEFAULT_ATTACK, Bounds

    scenario = scenario_from({**options, "attack": attack or DEFAULT_ATTACK})
    found = Bounds(scenario)
    for warning in scenario.rewards.warnings:
        warn(warning)
    if json:
        print_json(found.to_dict())
        return
    say(scenario.headline(), style="bold")
    say(f"T = {rounds(scenario.horizon)}, share {scenario.share}, delta {scenario.delta}")
    for statement in sorted(found.values(), key=lambda statement: not statement.applies):
        say()
        _print(statement)


def _print(statement: "Statement") -> None:
    if not statement.applies:
        say(f"{statement.title}: does not apply", style="dim")
        for text in statement.unmet:
            say(f"needs: {text}", style="dim", indent=4)
        return
    figures = ", ".join(f"{name.replace('_', ' ')} {number(value)}" for name, value in statement.values.items())
    chance = "" if statement.probability is None else f" (with probability {statement.probability:.15g})"
    say(f"{statement.title}: {figures}{chance}", style="bold")
    say(f"{statement.claim} {statement.remark}", indent=4)
    for text, _ in statement.conditions:
        say(f"met: {text}", style="dim", indent=4)
