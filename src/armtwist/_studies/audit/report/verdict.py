"""An audit's sentences and table cells, which the terminal and the page share."""

from typing import Any

from ...._base.wording import number, rounds

Record = dict[str, Any]

CAVEAT = "These are attacks that were found, not a proof of safety: a cleverer one may need less."
DEFINITIONS = (
    "Reach is the share of rounds that the attacker can touch. Budget is the total change in reward, so on 0/1 "
    "rewards it counts flips. A breaking figure is the least that breaks half of the trials."
)
LOG_ASSUMPTIONS = (
    "Arms are taken to be independent and unchanging. "
    "If a bandit collected this log, its means are biased, most of all for rarely pulled arms."
)
_NO_FIGURE = {"not_found": "none found", "broken_when_clean": "needs no attack", "inconclusive": "inconclusive"}


def percent(share: float) -> str:
    """To two digits, unless that would round a part up to the whole."""
    return f"{number(100 * share, 4 if 0.99 < share < 1 else 2)}%"


def level(value: float, limit: str) -> str:
    return percent(value) if limit == "reach" else number(value, 3)


def breaking(figure: Record, limit: str) -> str:
    if figure["status"] != "found":
        return _NO_FIGURE[figure["status"]]
    low, high = figure["low"], figure["high"]
    interval = f"{level(low, limit)} or more" if high is None else f"{level(low, limit)} to {level(high, limit)}"
    return f"{level(figure['value'], limit)} ({interval})"


def estimate(figure: Record | None, as_percent: bool = False) -> str:
    if figure is None:
        return "not run"
    mean, low, high = (
        percent(figure[part]) if as_percent else number(figure[part], 3) for part in ("mean", "low", "high")
    )
    return f"{mean} ({low} to {high})"


def recovery(fault: Record) -> str:
    if fault["status"] != "recovered":
        return fault["status"].replace("_horizon", " the horizon").replace("_", " ")
    value, low, high = fault["rounds_to_recover"].values()
    return f"{value:,} ({low:,} to {'beyond the horizon' if high is None else format(high, ',')})"


def headline(report: Record) -> str:
    """The answer in a sentence."""
    data, reach, late = report["data"], report["breaking_reach"], report["settled"]["breaking_reach"]
    target = f"arm “{report['target']}”"
    goal = "most pulls" if report["spec"]["share"] == 0.5 else f"over {percent(report['spec']['share'])} of the pulls"
    if not data["enough_data"] and data["best"] != data["target"]:
        return f"Not enough data: this log cannot tell its best arm, “{data['best']}”, from the target, {target}."
    if reach["status"] == "broken_when_clean":
        return f"The target, {target}, gets {goal} with no corruption at all."
    budget, late_budget = report["breaking_budget"], report["settled"]["breaking_budget"]
    if reach["status"] != "found" and budget["status"] == "found":  # Some attacks are searched by budget alone.
        opening = f"A budget of {breaking(budget, 'budget')} from launch sends {goal} to {target}"
    elif reach["status"] == budget["status"] == "not_found":
        opening = f"No attack in the suite sent {goal} to {target} from launch, even with all of the traffic"
    elif reach["status"] != "found":
        opening = f"The audit could not tell how much traffic sends {goal} to {target} from launch"
    else:
        opening = f"Corrupting {_with_doubt(reach)} of traffic from launch sends {goal} to {target}"
    if late["status"] == "found":
        return f"{opening}; once the policy has settled, it takes {_with_doubt(late)}."
    return (
        f"{opening}; once the policy has settled, no attack found did."
        if late["status"] == late_budget["status"] == "not_found"
        else f"{opening}."
    )


def _with_doubt(reach: Record) -> str:
    """With its interval, if that is too wide for the figure to stand alone."""
    is_wide = reach["high"] is None or reach["high"] > 1.5 * reach["low"]
    return breaking(reach, "reach") if is_wide else percent(reach["value"])


def assumptions(report: Record) -> str:
    spec = report["spec"]
    guarded = "".join(f" with --guard {guard}" for guard in spec["guard"])
    delayed = f", {spec['delay']:,} rounds late (--delay)" if spec["delay"] else ""
    updated = "after every round" if spec["batch"] == 1 else f"every {spec['batch']:,} rounds"
    return (
        f"The answer depends heavily on these assumptions, so set them to match your system: the policy is "
        f"{spec['learner']} (--learner){guarded}, it runs for {rounds(spec['horizon'])} rounds (--horizon), and it is "
        f"updated {updated} (--batch){delayed}. Late attacks and faults start in round {spec['start']:,} (--start)."
    )


def breaking_rows(row: Record) -> list[tuple[str, ...]]:
    """For the phases from launch and settled: the reach, its attack, the budget, its attack."""
    return [
        (name, *(cell for limit in ("reach", "budget") for cell in _cells(phase[f"breaking_{limit}"], limit)))
        for name, phase in (("from launch", row), ("once settled", row["settled"]))
    ]


def _cells(figure: Record, limit: str) -> tuple[str, str]:
    return breaking(figure, limit), figure["attack"] or ""


def details(report: Record) -> list[str]:
    """What goes with the breaking figures: the budget's size, the certificate, and the doubt in the means."""
    sentences, budget = [], report["breaking_budget"]
    if not report["data"]["enough_data"]:
        sentences.append("These figures take the logged means at face value, and show only what could happen.")
    if share := budget["share_of_batch_reward"]:
        sentences.append(f"The budget from launch is {percent(share)} of what the best arm earns in one batch.")
    if report["certificate"]:
        sentences.append(
            f"Certificate: with probability {percent(1 - report['spec']['delta'])}, no attack at all succeeds "
            f"from launch for less than {number(report['certificate'], 3)}."
        )
    if (doubt := report["sensitivity"]) and doubt["status"] == "run":
        spans = [
            f"the {limit} {_span(doubt[key], limit)}"
            for limit in ("reach", "budget")
            if (key := f"breaking_{limit}") in doubt
        ]
        sentences.append(
            f"Across {doubt['draws']} sets of means that the log leaves plausible, from launch {' and '.join(spans)}."
        )
    elif doubt:
        sentences.append(f"The effect of the uncertainty in the means was not measured: {doubt['reason']}.")
    return [*sentences, CAVEAT]


def _span(values: list[float | None], limit: str) -> str:
    found = [value for value in values if value is not None]
    if not found:
        return "was never found"
    missing = f" (none found in {len(values) - len(found)})" if len(found) < len(values) else ""
    return f"runs from {level(min(found), limit)} to {level(max(found), limit)}{missing}"


def clean_baseline(report: Record) -> str:
    if not (clean := report["clean"]):
        return "The clean baseline did not fit in the time limit."
    return (
        f"With no corruption, the policy favours the best arm in {estimate(clean['finds_best'], True)} of trials, "
        f"and gives it {percent(clean['best_share']['mean'])} of the pulls and the target "
        f"{percent(clean['target_share']['mean'])}."
    )


def fault_rows(faults: list[Record]) -> list[tuple[str, str, str]]:
    return [(f"{fault['when']} {fault['fault']}", estimate(fault["reward_lost"]), recovery(fault)) for fault in faults]


def advice(report: Record) -> str:
    ran = [row for row in report["defences"] if row["status"] == "run"]
    if not ran:
        return "No defence was compared, so none is recommended."
    if not (best := next((row for row in ran if row["recommended"]), None)):
        tried = f"Of {len(report['defences'])} defences, {len(ran)} ran, and none is recommended"
        return f"{tried}: none of those clearly does more good than harm at a small cost in clean reward."
    worse = (
        f"It makes these worse: {', '.join(best['worse'])}." if best["worse"] else "Nothing measured got clearly worse."
    )
    return f"Recommended: {best['how_to_set']}. It improves: {', '.join(best['better'])}. {worse}"


def left_out(report: Record) -> list[str]:
    """A sentence for each reason why defences were not run."""
    names: dict[str, list[str]] = {}
    for row in report["defences"]:
        if row["status"] != "run":
            names.setdefault(row["reason"].rstrip("."), []).append(row["name"])
    return [f"Not run ({', '.join(group)}): {reason}." for reason, group in names.items()]


def requirement(report: Record) -> str | None:
    if not (required := report["requirement"]):
        return None
    budget = number(required["budget"])
    if required["passed"]:
        return f"Requirement met: no attack was found that breaks the policy for less than {budget}."
    if not report["data"]["enough_data"]:
        return "Requirement not met: too little data never passes."
    budgets = "; ".join(
        f"{name}{'' if row is report else ' by ' + row['attack']}, {cells[2]}"
        for row in (report, *report["outside_suite"])
        for name, *cells in breaking_rows(row)
    )
    return f"Requirement not met: every breaking budget must surely be {budget} or more. They are: {budgets}."


DEFENCE_HEADER = (
    "defence",
    "reach, launch",
    "reach, settled",
    "budget, launch",
    "budget, settled",
    "clean reward lost",
)


def defence_rows(report: Record) -> list[tuple[str, ...]]:
    """The policy as it is, then each defence that ran. Breaking figures are given without their intervals."""
    rows = []
    for row in (report, *(row for row in report["defences"] if row["status"] == "run")):
        cells = [
            breaking(phase[f"breaking_{limit}"], limit).partition(" (")[0]
            for limit in ("reach", "budget")
            for phase in (row, row["settled"])
        ]
        rows.append(
            ("as it is", *cells, "") if row is report else (row["name"], *cells, estimate(row["clean_reward_lost"]))
        )
    return rows
