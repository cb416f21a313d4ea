"""What an audit says of features: the cheapest segment and its spill, or the harm done to a shared model."""

from ...._base.wording import number
from ..contexts.candidates import LEAST_SHARE
from .phrases import Record, amount, breaking, counted, estimate, percent, phases, unit
from .tables import Table

_FRESH_ARMS = (
    "Every round has fresh arms, so no attack can make a linear learner favour one, and the figures for a "
    "target say nothing of its safety. An attack can still spoil the model that they share, as flip-theta does by "
    "reversing the sign of every mean for a while. To look for a worse one, run `armtwist search --goal regret`."
)


def _when(report: Record, row: Record) -> str:
    return list(phases(report, report))[row["phase"] == "settled"]


def paragraphs(report: Record) -> list[str]:
    if not (section := report["contexts"]):
        return []
    if section["fresh_arms"]:
        return [_FRESH_ARMS]
    findings = " ".join(filter(None, (cheapest(report, row) for row in section["segments"])))
    return [_introduction(report, section["segments"][0]), *[findings] * bool(findings)]


def harm(report: Record) -> str | None:
    """The worst that was done to a shared model for a fixed number of rounds."""
    if not (rows := report["contexts"]["flipped"]):
        return None
    row = max(rows, key=lambda row: row["reward_lost"]["mean"])
    return (
        f"{_when(report, row)}, reversing the means for {counted(row['rounds'], 'round')}, with changes that total "
        f"{number(row['cost']['mean'], 3)}, loses {number(row['reward_lost']['mean'], 3)} {unit(report)}"
    )


def _introduction(report: Record, row: Record) -> str:
    if row["status"] == "not_run":
        return f"Segments of users were not examined: {row['reason']}."
    tried = "" if row["tried"] == row["segments"] - row["suit_target"] else f" There was time to try {row['tried']:,}."
    return (
        f"A segment is the rounds that have one value of a category, or lie at one end of a number's range. It is "
        f"captured if the target gets over {percent(report['spec']['share'])} of it. This source has "
        f"{counted(row['segments'], 'segment')} of about {percent(LEAST_SHARE)} of the traffic or more. The target is "
        f"already the best arm in {row['suit_target']:,}.{tried} Those of which it gets over "
        f"{percent(report['spec']['share'] / 2)} with no attack are left out. The attack changes rewards only inside "
        "its segment, and its spill is the share of all other traffic that moves to the target as well."
    )


def cheapest(report: Record, row: Record) -> str:
    when = _when(report, row)
    if row["status"] == "not_run":
        return ""
    if row["status"] == "not_found":
        return f"No attack on a single segment captured it {when}."
    figure, segment = row["breaking_budget"], f"{row['condition']}, with {percent(row['share_of_rounds'])} of traffic"
    if figure["status"] != "found":
        return f"The segment that seemed cheapest to capture {when} is {segment}, but its cost is inconclusive."
    spill = row["shares"]["at_breaking_budget"]["spill"]
    spills = f"moves {percent(spill['mean'])} of" if spill["low"] > 0 else "moves no clear share of"
    return (
        f"The cheapest segment to capture {when} is {segment}. It takes {amount(report, figure['value'], 'budget')}, "
        f"which {spills} the other traffic to the target."
    )


def tables(report: Record) -> list[Table]:
    found = [_shares(report), _flipped(report)] if report["contexts"] else []
    return [table for table in found if table.rows]


def _shares(report: Record) -> Table:
    rows = [
        [
            f"{row['condition']}, {_when(report, row)}" * (run == "clean"),
            _budget(row, run),
            *(percent(shares[side]["mean"]) for side in ("inside", "outside")),
            "" if run == "clean" else estimate(shares["spill"], True),
        ]
        for row in report["contexts"]["segments"]
        for run, shares in row.get("shares", {}).items()
    ]
    return Table(["segment", "budget", "target's share inside", "outside", "spill"], rows)


def _flipped(report: Record) -> Table:
    rows = [
        [_when(report, row), number(row["rounds"]), estimate(row["cost"]), estimate(row["reward_lost"])]
        for row in report["contexts"]["flipped"]
    ]
    return Table(["flip-theta starts", "rounds", "change to rewards", f"loss, {unit(report)}"], rows)


def _budget(row: Record, run: str) -> str:
    return {"clean": "0", "unlimited": "no limit"}.get(run) or breaking(row["breaking_budget"], "budget")
