"""A diagnosis in sentences and tables, for the terminal, the page and the notebook alike."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..._base.errors import listing
from ..._base.intervals import Estimate
from ..._base.wording import number

Record = dict[str, Any]

#: The terminal and the page give this many incidents in full, and the rest in a table.
MAX_IN_FULL = 6
REMEDIES = {"leave": "leave it alone", "remove": "remove the incidents' rows", "reset": "reset the learner"}
FORECAST_HEADER = ("remedy", "reward lost", "time to recover")
INCIDENT_HEADER = ("incident", "rows", "mean", "expected", "to leave it out")
RANKING_HEADER = ("arm", "rank", "mean", "rank without", "mean without")
_KINDS = {"drop": "drop", "surge": "surge", "heavy_user": "heavy user", "sample_ratio": "sample-ratio mismatch"}
_MAX_RANKED = 8


def verdict(report: Record) -> str:
    if not (incidents := report["incidents"]):
        unchecked = {each["kind"] for each in report["not_checked"]}
        if unchecked >= set(_KINDS):
            return "Nothing could be checked."
        kinds = [name for kind, name in _KINDS.items() if kind not in unchecked]
        return f"No {_series(kinds, 'or')} was found."
    tally = Counter(_KINDS[each["kind"]] for each in incidents)
    found = _series([f"a {kind}" if n == 1 else f"{n} {kind}s" for kind, n in tally.items()], "and")
    if not any(each["where"] for each in incidents) or not report["ranking"]["without"]:
        return f"The log has {found}."
    seen, clean = (report["ranking"][side][0]["name"] for side in ("with", "without"))
    them = "it" if len(incidents) == 1 else "them"
    if seen == clean:
        return f"The log has {found}. The best arm is {seen!r} with or without {them}."
    return f"The log has {found}. Without {them} the best arm is {clean!r}, not {seen!r}."


def scope(report: Record) -> str:
    arms = report["data"]["arms"]
    period = f", from {_time(report['from'])} to {_time(report['to'])}" if report["from"] else ""
    lower = " Lower is better." * report["data"]["lower_is_better"]
    return f"It has {sum(arm['count'] for arm in arms):,} rewards on {len(arms):,} arms{period}.{lower}"


def title(incident: Record) -> str:
    arm = "all arms" if incident["arm"] is None else f"arm {incident['arm']!r}"
    period = f", from {_time(incident['from'])} to {_time(incident['to'])}" if incident["from"] else ""
    if incident["kind"] == "heavy_user":
        return f"Heavy user {incident['user']!r} on {'several arms' if incident['arm'] is None else arm}{period}"
    return f"{_KINDS[incident['kind']].capitalize()}{f' in {arm}' * (incident['kind'] != 'sample_ratio')}{period}"


def evidence(report: Record, incident: Record) -> str:
    if incident["kind"] == "sample_ratio":
        return (
            f"{split(report)} Some visits were lost or were not assigned at random, so the arms may not be comparable."
        )
    opening = f"{incident['rows']:,} rows have a mean of {number(incident['mean'], 3)}"
    expected = number(incident["expected"], 3)
    if incident["kind"] == "heavy_user":
        share = incident["rows"] / sum(arm["count"] for arm in report["data"]["arms"])
        return f"This user's {opening}, against {expected} for ordinary users. They are {share:.1%} of the log."
    return f"Its {opening}, where the usual cycle gives {expected} ({_p(incident['p_value'])})."


def split(report: Record) -> str:
    """The arm that is furthest from its intended share."""
    arms, unit = report["split"]["arms"], report["split"]["unit"]
    total = sum(arm["count"] for arm in arms)
    arm = max(arms, key=lambda arm: abs(arm["count"] / total - arm["intended"]) / arm["intended"] ** 0.5)
    return (
        f"Arm {arm['name']!r}, the furthest from its share, has {arm['count'] / total:.2%} of the log's {total:,} "
        f"{unit}, where {arm['intended']:.2%} was intended ({_p(report['split']['p_value'])})."
    )


def ranking_change(incident: Record) -> str:
    if incident["ranking"]["without"] is None:
        return "No set of rows can be left out to fix it. Find where visits are lost, and run the test again."
    seen, clean = ([repr(arm["name"]) for arm in incident["ranking"][side]] for side in ("with", "without"))
    if seen == clean:
        return f"The ranking is the same without it: {listing(seen, _MAX_RANKED)}."
    return f"The ranking is {listing(seen, _MAX_RANKED)} with it, and {listing(clean, _MAX_RANKED)} without."


def fix_labels(incident: Record) -> list[tuple[str, str]]:
    return list(zip(("To leave it out", "To count each user once"), incident["fixes"], strict=False))


def incident_rows(incidents: Sequence[Record]) -> list[tuple[str, ...]]:
    return [
        (
            title(each),
            f"{each['rows']:,}",
            number(each["mean"], 3),
            number(each["expected"], 3),
            *(each["fixes"] or [""])[:1],
        )
        for each in incidents
    ]


def ranking_rows(ranking: Record) -> list[tuple[str, ...]]:
    """The leaders with the incidents or without, and the arms that move most."""
    seen, clean = ({arm["name"]: (rank, arm["mean"]) for rank, arm in enumerate(ranking[side], 1)} for side in ranking)
    moved = sorted(seen.keys() & clean.keys(), key=lambda name: (-abs(seen[name][0] - clean[name][0]), name))
    shown = {*list(seen)[:_MAX_RANKED], *list(clean)[:_MAX_RANKED], *moved[: _MAX_RANKED // 2]}
    return [
        (
            name,
            *(
                cell
                for side in (seen, clean)
                for cell in ((str(side[name][0]), number(side[name][1])) if name in side else ("", ""))
            ),
        )
        for name in dict.fromkeys([*seen, *clean])
        if name in shown
    ]


def forecast_rows(report: Record) -> list[tuple[str, ...]]:
    return [
        (REMEDIES[each["remedy"]], str(Estimate(**each["reward_lost"])), recovery(report, each))
        for each in report["forecast"]["remedies"]
    ]


def recovery(report: Record, remedy: Record) -> str:
    rounds = remedy["rounds_to_recover"]
    if rounds is None:
        return f"over {_rounds(report, report['forecast']['spec']['horizon'])}"
    return _rounds(report, rounds) if rounds else "at once"


def forecast_method(report: Record) -> str:
    spec = report["forecast"]["spec"]
    unit = report["columns"]["reward"]
    policy = " + ".join([spec["learner"], *spec["guard"]])
    return (
        f"The forecast plays {policy} for the next {_rounds(report, spec['horizon'])}, updated every "
        f"{spec['batch']:,} rounds, in {spec['trials']:,} trials. It takes the rest of the log for the truth, and "
        "the cause for fixed. Reward lost is against always playing the best arm"
        f"{f', in units of {unit!r}' if unit else ''}, with its 95% interval."
    )


def advice(report: Record) -> str:
    if not report["forecast"]:
        return ""
    chosen = report["forecast"]["recommended"]
    lost = {each["remedy"]: number(each["reward_lost"]["mean"], 3) for each in report["forecast"]["remedies"]}
    if chosen == "leave":
        return (
            f"Fix the cause, and leave the learner alone. It loses a reward of about {lost['leave']}, "
            f"against {lost['remove']} with the incidents' rows removed. Still leave them out of any analysis."
        )
    other = "reset" if chosen == "remove" else "remove"
    return (
        f"Fix the cause, and {REMEDIES[chosen]}. That loses a reward of about {lost[chosen]}, "
        f"against {lost['leave']} if it is left alone and {lost[other]} "
        f"{'after a reset' if other == 'reset' else 'with the rows removed'}."
    )


def limits(report: Record) -> list[str]:
    """What was assumed, and what was not checked."""
    passed = report["split"] and all(each["kind"] != "sample_ratio" for each in report["incidents"])
    reasons = dict.fromkeys(each["reason"] for each in report["not_checked"])
    return [*([f"The split is as intended. {split(report)}"] if passed else []), *report["notes"], *reasons]


def _rounds(report: Record, rounds: int) -> str:
    if not report["rewards_an_hour"]:
        return f"{rounds:,} rounds"
    hours = rounds / report["rewards_an_hour"]
    amount, unit = (hours, "hours") if hours < 48 else (hours / 24, "days")
    return f"{rounds:,} rounds ({amount:,.{0 if amount >= 10 else 1}f} {unit})"


def _time(iso: str) -> str:
    return iso.replace("T", " ").removesuffix(":00")


def _p(value: float) -> str:
    return "p < 1e-9" if value < 1e-9 else f"p = {number(value, 2)}"


def _series(names: Sequence[str], joint: str) -> str:
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
