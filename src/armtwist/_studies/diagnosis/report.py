"""Lays out a diagnosis as one document, for the terminal, the page, Markdown and a notebook."""

from collections import Counter
from functools import partial

from ... import __version__
from ..._base.document import (
    Blocks,
    Code,
    Columns,
    Command,
    Document,
    Items,
    Paragraph,
    Plot,
    Section,
    Table,
    Tile,
    Tiles,
)
from ..._base.errors import listing
from ..._base.wording import joined, number
from ..._logs.incidents import ScanTimeline, SplitTest
from ..._logs.times import span_in_words
from ..conditions import conditions
from . import plots
from .findings import DiagnosedIncident, Findings, RankedArm
from .forecast import REMEDIES, Forecast, Remedy

_KINDS = {"drop": "drop", "surge": "surge", "heavy_user": "heavy user", "sample_ratio": "sample-ratio mismatch"}
# This many incidents are given in full, and the rest in a table.
_MAX_IN_FULL = 6
_MAX_RANKED = 8
_PLOT_INCHES = (4.8, 3.3)


def document(findings: Findings) -> Document:
    forecast, timeline = findings.forecast, findings.timeline
    blocks = [
        Paragraph(_scope(findings)),
        *(_next_step(findings, forecast) if forecast else ()),
        _timeline(findings, timeline) if timeline else None,
        _incidents(findings),
        _rankings(findings) if findings.has_rows_to_remove else None,
        _forecast(findings, forecast) if forecast else None,
        _checks(findings),
    ]
    title = f"armtwist diagnosis of {findings.files[0]}"
    return Document(title, blocks, verdict=verdict(findings), warnings=findings.warnings)


def verdict(findings: Findings) -> str:
    """What was found, and whether that changes the best arm."""
    if not findings.incidents:
        checked = [name for kind, name in _KINDS.items() if kind not in findings.not_checked]
        return f"No {joined(checked, 'or')} was found." if checked else "Nothing could be checked."
    tally = Counter(_KINDS[each.kind] for each in findings.incidents)
    found = joined([f"a {kind}" if n == 1 else f"{n} {kind}s" for kind, n in tally.items()])
    if not (findings.has_rows_to_remove and findings.ranking_without):
        return f"The log has {found}."
    seen, clean = findings.ranking[0].name, findings.ranking_without[0].name
    them = "it" if len(findings.incidents) == 1 else "them"
    if seen == clean:
        return f"The log has {found}. The best arm is {seen!r} with or without {them}."
    return f"The log has {found}. Without {them} the best arm is {clean!r}, not {seen!r}."


def _scope(findings: Findings) -> str:
    period = _period(*findings.span) if findings.span else ""
    lower = " Lower is better." if findings.lower_is_better else ""
    return f"It has {findings.rewards:,} rewards on {len(findings.arms):,} arms{period}.{lower}"


def _next_step(findings: Findings, forecast: Forecast) -> Blocks:
    chosen = forecast.recommended
    lost = {each.name: number(each.reward_lost.mean, 3) for each in forecast.remedies}
    if chosen == "leave":
        advice = (
            f"Fix the cause, and leave the learner alone. It loses a reward of about {lost['leave']}, "
            f"against {lost['remove']} with the incidents' rows removed. Still leave them out of any analysis."
        )
    else:
        other = f"{lost['reset']} after a reset" if chosen == "remove" else f"{lost['remove']} with the rows removed"
        advice = (
            f"Fix the cause, and {REMEDIES[chosen]}. That loses a reward of about {lost[chosen]}, "
            f"against {lost['leave']} if it is left alone and {other}."
        )
    tiles = [
        Tile(
            REMEDIES[each.name].capitalize(),
            f"{lost[each.name]} reward lost",
            f"Time to recover: {_recovery(findings, forecast, each)}",
        )
        for each in forecast.remedies
    ]
    return [Paragraph(advice, label="Next step.", tone="note"), Tiles(tiles, detail=True)]


def _timeline(findings: Findings, timeline: ScanTimeline) -> Section:
    drawn = [
        Plot(
            partial(draw, findings=findings, timeline=timeline),
            f"Each arm's {what} through time, with the incidents shaded",
            inches=_PLOT_INCHES,
        )
        for draw, what in ((plots.draw_rates, "mean reward"), (plots.draw_shares, "share of the traffic"))
    ]
    some = f"{plots.MOST_ARMS_DRAWN} arms are drawn: those that were hit, and then those with most data. "
    caption = (
        "A shaded band is an incident, under its number and in its arm's colour, or grey for all arms. "
        f"An arm with little traffic has longer steps. {some if len(findings.arms) > plots.MOST_ARMS_DRAWN else ''}"
        "Times that came with a zone are in UTC."
    )
    return Section("ScanTimeline", [Columns(drawn, caption)])


def _incidents(findings: Findings) -> Section:
    first, rest = findings.incidents[:_MAX_IN_FULL], findings.incidents[_MAX_IN_FULL:]
    in_full = [
        Section(
            f"{place}. {_title(each)}",
            [
                Paragraph(f"{_evidence(findings, each)} {_ranking_change(findings, each)}"),
                *map(Command, each.fixes, ("To leave it out", "To count each user once")),
            ],
        )
        for place, each in enumerate(first, 1)
    ]
    others = Table(
        ("incident", "rows", "mean", "expected", "to leave it out"),
        [
            (_title(each), f"{each.rows:,}", number(each.mean, 3), number(each.expected, 3), "".join(each.fixes[:1]))
            for each in rest
        ],
        detail_columns=["to leave it out"],
        notes=["The saved report and --json give the option that leaves each of these out."],
    )
    usage = Paragraph("Add these options to any command that reads the log.", tone="quiet", detail=True)
    more = Section(f"{len(rest)} more", [others], folded=True)
    return Section("Incidents", [*in_full, more, usage if findings.has_rows_to_remove else None])


def _title(incident: DiagnosedIncident) -> str:
    period = _period(incident.start, incident.end)
    if incident.kind == "sample_ratio":
        return f"Sample-ratio mismatch{period}"
    arm = None if incident.arm is None else f"arm {incident.arm!r}"
    if incident.kind == "heavy_user":
        return f"Heavy user {incident.user!r} on {arm or 'several arms'}{period}"
    return f"{incident.kind.capitalize()} in {arm or 'all arms'}{period}"


def _evidence(findings: Findings, incident: DiagnosedIncident) -> str:
    if incident.kind == "sample_ratio":
        assert findings.split
        cause = "Some visits were lost or were not assigned at random, so the arms may not be comparable."
        return f"{_furthest_from_its_share(findings.split)} {cause}"
    rows = f"{incident.rows:,} rows have a mean of {number(incident.mean, 3)}"
    expected = number(incident.expected, 3)
    if incident.kind == "heavy_user":
        share = incident.rows / findings.rewards
        return f"This user's {rows}, against {expected} for ordinary users. They are {share:.1%} of the log."
    return f"Its {rows}, where the usual cycle gives {expected} ({_p_value(incident.p_value)})."


def _furthest_from_its_share(split: SplitTest) -> str:
    total = sum(arm.count for arm in split.arms)
    arm = max(split.arms, key=lambda arm: abs(arm.count / total - arm.intended) / arm.intended**0.5)
    return (
        f"Arm {arm.name!r}, the furthest from its share, has {arm.count / total:.2%} of the log's {total:,} "
        f"{split.unit}, where {arm.intended:.2%} was intended ({_p_value(split.p_value)})."
    )


def _ranking_change(findings: Findings, incident: DiagnosedIncident) -> str:
    if incident.ranking_without is None:
        return "No set of rows can be left out to fix it. Find where visits are lost, and run the test again."
    seen, clean = ([repr(arm.name) for arm in arms] for arms in (findings.ranking, incident.ranking_without))
    if seen == clean:
        return f"The ranking is the same without it: {listing(seen, _MAX_RANKED)}."
    return f"The ranking is {listing(seen, _MAX_RANKED)} with it, and {listing(clean, _MAX_RANKED)} without."


def _rankings(findings: Findings) -> Section:
    """The leaders with the incidents or without, and the arms that move most."""

    def ranks(arms: list[RankedArm]) -> dict[str, int]:
        return {arm.name: rank for rank, arm in enumerate(arms, 1)}

    def cells(arms: list[RankedArm], rank: int | None) -> tuple[str, str]:
        return (str(rank), number(arms[rank - 1].mean)) if rank else ("", "")

    seen, clean = ranks(findings.ranking), ranks(findings.ranking_without)
    moved = sorted(seen.keys() & clean.keys(), key=lambda name: (-abs(seen[name] - clean[name]), name))
    shown = {*list(seen)[:_MAX_RANKED], *list(clean)[:_MAX_RANKED], *moved[: _MAX_RANKED // 2]}
    rows = [
        (name, *cells(findings.ranking, seen.get(name)), *cells(findings.ranking_without, clean.get(name)))
        for name in seen | clean
        if name in shown
    ]
    table = Table(("arm", "rank", "mean", "rank without", "mean without"), rows)
    return Section("The arms, with all the incidents and without", [table])


def _forecast(findings: Findings, forecast: Forecast) -> Section:
    spec, unit = forecast.spec, findings.columns["reward"]
    given = f" It is played with {joined(words)}." if (words := conditions(vars(spec))) else ""
    method = (
        f"The forecast plays {' + '.join([spec.learner, *spec.guard])} for the next {_rounds(findings, spec.horizon)}, "
        f"updated every {spec.batch:,} rounds, in {spec.trials:,} trials. It takes the rest of the log for the truth, "
        "and the cause for fixed. Reward lost is against always playing the best arm"
        f"{f', in units of {unit!r}' if unit else ''}, with its 95% interval.{given}"
    )
    table = Table(
        ("remedy", "reward lost", "time to recover"),
        [
            (REMEDIES[each.name], str(each.reward_lost), _recovery(findings, forecast, each))
            for each in forecast.remedies
        ],
        marked=[list(REMEDIES).index(forecast.recommended)],
    )
    draw = partial(plots.draw_forecast, forecast=forecast)
    plot = Plot(draw, "The reward lost from today under each remedy", inches=_PLOT_INCHES)
    recovered = (
        "A learner has recovered once it loses little more in a round than one that was never misled: under a tenth "
        "of the best arm's lead over the average arm. Name your own policy with "
    )
    flags: list[str | Code] = [Code("--learner"), ", ", Code("--batch"), " and ", Code("--horizon"), "."]
    small_print = Paragraph([recovered, *flags], tone="quiet", detail=True)
    return Section("Forecast", [Paragraph(method), Columns([table, plot]), small_print])


def _recovery(findings: Findings, forecast: Forecast, remedy: Remedy) -> str:
    if remedy.rounds_to_recover is None:
        return f"over {_rounds(findings, forecast.spec.horizon)}"
    return _rounds(findings, remedy.rounds_to_recover) if remedy.rounds_to_recover else "at once"


def _checks(findings: Findings) -> Section:
    """What was assumed, and what was not checked."""
    sentences = [*findings.notes, *dict.fromkeys(findings.not_checked.values())]
    if findings.split and all(each.kind != "sample_ratio" for each in findings.incidents):
        sentences.insert(0, f"The split is as intended. {_furthest_from_its_share(findings.split)}")
    caveat = (
        "A small or slow change, or one that hit the whole log, cannot be told from the arms' true rates. "
        "An incident shows that something changed, not why: a sale looks like a surge."
    )
    made_by = f"Made by armtwist {__version__} from {listing(findings.files, 5)}."
    blocks: Blocks = [Items(sentences), Paragraph(caveat, detail=True), Paragraph(made_by, tone="quiet", detail=True)]
    return Section("What was checked", blocks)


def _rounds(findings: Findings, rounds: int) -> str:
    """Rounds, and the time that they take at the log's mean traffic."""
    if not findings.rewards_an_hour:
        return f"{rounds:,} rounds"
    hours = rounds / findings.rewards_an_hour
    amount, unit = (hours, "hours") if hours < 48 else (hours / 24, "days")
    return f"{rounds:,} rounds ({amount:,.{0 if amount >= 10 else 1}f} {unit})"


def _period(start: float | None, end: float | None) -> str:
    if start is None or end is None:
        return ""
    return f", {span_in_words(start, end)}"


def _p_value(value: float | None) -> str:
    return "p < 1e-9" if value is not None and value < 1e-9 else f"p = {number(value, 2)}"
