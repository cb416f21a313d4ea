"""Reads Vowpal Wabbit's arguments, and says where they do not suit the scenario."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import inf, isinf

from .._base.errors import BadInput

_SET_HERE = ("--cb", "--cb_adf", "--cb_explore", "--random_seed")
#: These rule actions out by bounds that hold only for costs from --cb_min_cost to --cb_max_cost.
_ASSUME_A_RANGE = ("--regcb", "--regcbopt", "--elim")
_INTERACTIONS = ("--quadratic", "--cubic", "--interactions")


def split(arguments: str) -> list[str]:
    """Quotes group words, as in a shell. A backslash stays, as in a Windows path, unless it joins two words."""
    if not isinstance(arguments, str):
        raise BadInput('adapters.vowpal_wabbit needs its arguments as text, such as "--epsilon 0.05".')
    reader = shlex.shlex(re.sub(r"\\ (?=[^-])", "\0", arguments), posix=True)
    reader.whitespace_split, reader.commenters, reader.escape = True, "", ""
    try:
        words = [word.replace("\0", " ") for word in reader]
    except ValueError:
        raise BadInput(f"adapters.vowpal_wabbit found a quote that is not closed in: {arguments}") from None
    if clashing := [word for word in words if word.partition("=")[0] in _SET_HERE]:
        raise BadInput(f"adapters.vowpal_wabbit sets the arms and the seed itself: leave out {clashing[0]}.")
    return words


def cost_warnings(in_force: list[str], cost: Callable[[float], float], bounds: tuple[float, float] | None) -> list[str]:
    """`in_force` holds the arguments as the workspace reports them: in their long form, with a loaded model's."""
    if not (option := next((word for word in in_force if word in _ASSUME_A_RANGE), None)):
        return []
    following = dict(pairwise(in_force))
    least, most = float(following.get("--cb_min_cost", 0)), float(following.get("--cb_max_cost", 1))
    low, high = bounds or (-inf, inf)
    assumption = f"Vowpal Wabbit's {option} assumes costs from {least:g} to {most:g}, and may never learn from others"
    if isinf(low) or isinf(high):
        return [f"{assumption}. These rewards have no bounds: add --guard clip:low=LO,high=HI, and set cost= to match."]
    lowest, highest = sorted((cost(low) + 0.0, cost(high) + 0.0))
    if least <= lowest and highest <= most:
        return []
    fitting = "1 - reward" if (low, high) == (0, 1) else f"({high:g} - reward) / {high - low:g}"
    fix = f"give the adapter cost=lambda reward: {fitting}, or " if (least, most) == (0, 1) else ""
    return [
        f"{assumption}. Here they run from {lowest:g} to {highest:g}. To match them, {fix}"
        f"use --cb_min_cost {lowest:g} --cb_max_cost {highest:g}."
    ]


def feature_warnings(in_force: list[str], has_features: bool, ignores_shared: bool) -> Iterator[str]:
    """`ignores_shared` says that only an interaction can tie the features of namespace U to an arm."""
    interactions = [value for option, value in pairwise(in_force) if option in _INTERACTIONS]
    if interactions and not has_features:
        yield (
            f"Vowpal Wabbit is told to combine features ({', '.join(interactions)}), but this scenario has none, "
            "so it runs as a policy without contexts. Name the log's features with --features."
        )
    if ignores_shared and not any(map(_joins_context_and_arm, interactions)):
        yield (
            "Vowpal Wabbit gets the features in namespace U and the arm in namespace A, and no interaction joins the "
            "two, so the features move all arms alike. Add -q UA."
        )


def _joins_context_and_arm(namespaces: str) -> bool:
    """A colon stands for any namespace."""
    return set(namespaces) <= set("UA:") and len({"U", "A"} - set(namespaces)) <= namespaces.count(":")
