"""Lays out a diagnosis as one document, for the terminal, the page, Markdown and a notebook."""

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
from ..._base.wording import duration, joined, number, percent, shell_word
from ..._logs.incidents import KINDS, Incident, ScanTimeline
from ..._logs.times import span_in_words
from ..commands import short_path
from ..conditions import conditions
from . import plots
from .findings import DATA_FRAME, Findings, RankedArm, Ranking
from .forecast import REMEDIES, Forecast, Remedy

# This many incidents are given in full, and the rest in a table.
_MAX_IN_FULL = 6
_MAX_RANKED = 8
# A longer option, as for all the accounts of a ring, is left to the saved report.
_LONGEST_OPTION = 300
_PLOT_INCHES = (4.8, 3.3)


def document(findings: Findings) -> Document:
    forecast, timeline = findings.forecast, findings.timeline
    blocks = [
        Paragraph(f"{_harm(findings)}{_scope(findings)}"),
        *_next_step(findings),
        _timeline(findings, timeline) if timeline else None,
        _incidents(findings),
        _rankings(findings),
        _forecast(findings, forecast) if forecast else None,
        _checks(findings),
    ]
    title = f"armtwist diagnosis of {short_path(findings.files[0])}"
    return Document(title, blocks, verdict=verdict(findings), warnings=findings.warnings)


def verdict(findings: Findings) -> str:
    """What was found, in which arm and when, and which arm is best."""
    faults = [each.summary for each in findings.incidents if each.is_fault]
    others = [each.summary for each in findings.incidents if not each.is_fault]
    if len(findings.not_checked) == len(KINDS):
        return "Nothing could be checked."
    if faults:
        found = f"The log has {joined(faults if len(faults) <= 2 else [faults[0], f'{len(faults) - 1} more faults'])}."
    else:
        found = f"No fault was found, only {joined(others[:2])}." if others else "No fault was found."
    return f"{found} {_best_arm(findings)}".strip()


def _best_arm(findings: Findings) -> str:
    if findings.best is None:
        return "No arm is named the best until the warnings are settled." * bool(findings.ranking_without.arms)
    if any(each.kind == "sample_ratio" and not each.fixes for each in findings.incidents):
        return "Until that is fixed, its arms may not be comparable."
    best, seen, arms = findings.best, findings.ranking.arms[0].name, findings.ranking_without.arms
    chance = "" if findings.ranking_without.is_certain else ", though its lead could be chance"
    if any(each.is_fault and each.trend is not None for each in findings.incidents):
        return f"If that change is real, the best arm is now {best!r}{chance}."
    if best != seen:
        how = (
            "Without those rows" if any(each.is_fault for each in findings.incidents) else "Once those rewards are in,"
        )
        return f"{how} the best arm is {best!r}, not {seen!r}{chance}."
    if findings.to_remove:
        return f"The best arm is still {best!r}{chance}."
    return f"The best arm {'today ' * any(arm.today != arm.mean for arm in arms)}is {best!r}{chance}."


def _harm(findings: Findings) -> str:
    """What the faults will cost the learner if it keeps their rows."""
    faults = [each for each in findings.incidents if each.is_fault]
    rows = sum(each.rows for each in faults)  # Faults may overlap.
    size = f"The fault touches {rows:,} rows. " if len(faults) == 1 else f"The faults touch about {rows:,} rows. "
    if not (forecast := findings.forecast):
        return size * bool(rows)
    lost = {each.name: each.reward_lost.mean or 0 for each in forecast.remedies}
    if (cost := lost["leave"] - lost[forecast.recommended]) <= 0:
        return f"{size}They will hardly mislead the learner from here on. "
    earned = forecast.spec.horizon * findings.ranking_without.arms[0].today
    share = f", or {percent(cost / earned)} of what the best arm would earn" if cost < earned else ""
    return (
        f"{size}Left in the learner, they will cost about {_amount(findings, cost)} over the next "
        f"{_visits(findings, forecast.spec.horizon)}{share * (not findings.lower_is_better)}. "
    )


def _amount(findings: Findings, reward: float | None) -> str:
    """An amount of reward, in the log's own unit."""
    unit = findings.columns["reward"]
    return f"{number(reward, 2)} in {repr(unit) if unit and unit != 'reward' else 'reward'}"


def _scope(findings: Findings) -> str:
    period = f", {span_in_words(*findings.span)}" if findings.span else ""
    lower = " Lower is better." if findings.lower_is_better else ""
    return f"The log has {findings.rewards:,} rewards on {len(findings.arms):,} arms{period}.{lower}"


def _next_step(findings: Findings) -> Blocks:
    """The advice for what matters most, and the command that follows it."""
    kinds = {each.kind: each for each in reversed(findings.incidents)}
    changed = next((each for each in findings.incidents if each.trend is not None), None)
    if findings.to_remove:
        advice = _remedy(findings)
        if any(each.kind == "drop" and each.is_ongoing for each in findings.to_remove):
            advice = f"Check first that the last rewards are not just late. {advice}"
        short = (min(each.fixes.values(), key=lambda fix: len(fix) > _LONGEST_OPTION) for each in findings.to_remove)
        command = _command(findings, "inspect", "To see the arms without the faults", *short)
    elif late := kinds.get("late"):
        advice = "Let the rewards arrive before you judge the last visits. If they never do, look for a fault."
        [(purpose, option)] = late.fixes.items()
        command = _command(
            findings, "inspect" if late.arm else "audit", purpose, *["--warm-start"] * (not late.arm), option
        )
    elif changed:
        advice = "Check that the arm's rewards are still tracked in full. If so, the" if changed.is_fault else "The"
        advice += " learner's old rows are out of date: let it forget them, as with a window of recent days."
        command = _command(findings, "inspect", "To see the arms in the recent rows", [*changed.fixes.values()][-1])
    elif kinds.keys() & {"crossed_users", "sample_ratio"}:
        advice, command = "Find out how users are assigned and where visits are lost, and run the test again.", None
    elif findings.best is None:
        advice, command = "Settle the warnings, by the options that they give, and diagnose the log again.", None
    elif findings.unread_times:
        advice, command = f"Let the times be read, and diagnose the log again. {findings.unread_times}", None
    elif len(findings.not_checked) == len(KINDS):
        advice, command = "Export the log with a column of times or of users, and name it with --time or --user.", None
    else:
        advice = "Nothing that was checked needs fixing."
        command = _command(findings, "audit", "To see how much corruption would bend your bandit", "--warm-start")
    tiles = [
        Tile(
            REMEDIES[each.name].capitalize(),
            f"Loses {_amount(findings, each.reward_lost.mean)}",
            f"Time to recover: {_recovery(findings, findings.forecast, each)}",
        )
        for each in (findings.forecast.remedies if findings.forecast else ())
        if findings.forecast
    ]
    return [Paragraph(advice, label="Next step.", tone="note"), command, Tiles(tiles, detail=True)]


def _remedy(findings: Findings) -> str:
    if not (forecast := findings.forecast):
        return "Fix the cause, and leave the faulty rows out."
    chosen, losses = forecast.recommended, {each.name: each.reward_lost.mean for each in forecast.remedies}
    lost = {name: number(loss, 2) for name, loss in losses.items()} | {chosen: _amount(findings, losses[chosen])}
    if chosen == "leave":
        return (
            f"Fix the cause, and leave the learner alone. It loses about {lost['leave']}, "
            f"against {lost['remove']} with the incidents' rows removed. Still leave them out of any analysis."
        )
    other = f"{lost['reset']} after a reset" if chosen == "remove" else f"{lost['remove']} with the rows removed"
    return (
        f"Fix the cause, and {REMEDIES[chosen]}. It then loses about {lost[chosen]}, "
        f"against {lost['leave']} if it is left alone and {other}."
    )


def _command(findings: Findings, verb: str, purpose: str, *options: str) -> Command:
    files = ["LOG"] if findings.files == [DATA_FRAME] else map(short_path, findings.files)
    words = ["armtwist", verb, *map(shell_word, [*files, *findings.flags]), *dict.fromkeys(options)]
    return Command(" ".join(words), purpose)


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
    shaded = "A shaded band is an incident, under its number and in its arm's colour, or grey for all arms. "
    caption = (
        f"{shaded if plots.bands(findings, timeline) else ''}"
        f"An arm with little traffic has longer steps. {some if len(findings.arms) > plots.MOST_ARMS_DRAWN else ''}"
        "Times that came with a zone are in UTC."
    )
    return Section("Timeline", [Columns(drawn, caption)])


def _incidents(findings: Findings) -> Section:
    rest = findings.incidents[_MAX_IN_FULL:]
    in_full = [
        Section(
            f"{place}. {_title(each)}",
            [
                Paragraph(f"{each.evidence}{_ranking_change(findings.ranking, without)}"),
                *(Command(fix, purpose, detail=len(fix) > _LONGEST_OPTION) for purpose, fix in each.fixes.items()),
            ],
        )
        for place, each, without in zip(
            range(1, _MAX_IN_FULL + 1), findings.incidents, findings.rankings_without, strict=False
        )
    ]
    others = Table(
        ("incident", "rows", "mean", "expected", "option"),
        [
            (
                _title(each),
                f"{each.rows:,}",
                number(each.mean, 3),
                number(each.expected, 3),
                next(iter(each.fixes.values()), ""),
            )
            for each in rest
        ],
        detail_columns=["option"],
        notes=["The saved report and --json give the option for each of these."],
    )
    return Section("What was found", [*in_full, Section(f"{len(rest)} more", [others], folded=True)])


def _title(incident: Incident) -> str:
    title = incident.summary.removeprefix("a ")
    return title[0].upper() + title[1:]


def _ranking_change(ranking: Ranking, without: Ranking | None) -> str:
    if without is None:
        return ""
    seen, clean = (listing([repr(arm.name) for arm in each.arms], _MAX_RANKED) for each in (ranking, without))
    if seen == clean:
        return f" The ranking is the same without those rows: {seen}."
    return f" The ranking is {seen} with those rows, and {clean} without."


def _rankings(findings: Findings) -> Section:
    """The leaders, with what misleads and without, and the arms that move most."""
    seen, clean = (
        {arm.name: rank for rank, arm in enumerate(each.arms, 1)}
        for each in (findings.ranking, findings.ranking_without)
    )
    sides = {"": (findings.ranking.arms, seen), " without": (findings.ranking_without.arms, clean)}
    if findings.ranking == findings.ranking_without:
        del sides[" without"]
    has_today = any(arm.today != arm.mean for arms, _ in sides.values() for arm in arms)
    figures = ("rank", "mean", "today")[: 2 + has_today]

    def cells(arms: list[RankedArm], rank: int | None) -> list[str]:
        return ([str(rank), number(arms[rank - 1].mean), number(arms[rank - 1].today)] if rank else [""] * 3)[
            : len(figures)
        ]

    moved = sorted(seen.keys() & clean.keys(), key=lambda name: (-abs(seen[name] - clean[name]), name))
    shown = {*list(seen)[:_MAX_RANKED], *list(clean)[:_MAX_RANKED], *moved[: _MAX_RANKED // 2]}
    rows = [
        (name, *(cell for arms, ranks in sides.values() for cell in cells(arms, ranks.get(name))))
        for name in clean | seen
        if name in shown
    ]
    table = Table(("arm", *(figure + side for side in sides for figure in figures)), rows)
    notes = findings.inspection["notes"] if findings.inspection and len(sides) == 1 else ()
    title = "The arms" if len(sides) == 1 else "The arms, with the rows that mislead and without"
    return Section(title, [table, *map(Paragraph, notes)])


def _forecast(findings: Findings, forecast: Forecast) -> Section:
    spec, unit = forecast.spec, findings.columns["reward"]
    given = f" It is played with {joined(words)}." if (words := conditions(vars(spec))) else ""
    method = (
        f"The forecast plays {' + '.join([spec.learner, *spec.guard])} for the next {_visits(findings, spec.horizon)}, "
        f"updated every {spec.batch:,} visits, in {spec.trials:,} trials. It takes the rest of the log for the truth, "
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
        "A learner has recovered once it loses little more on a visit than one that was never misled: under a tenth "
        "of the best arm's lead over the average arm. Name your own policy with "
    )
    flags: list[str | Code] = [Code("--learner"), ", ", Code("--batch"), " and ", Code("--horizon"), "."]
    small_print = Paragraph([recovered, *flags], tone="quiet", detail=True)
    return Section("Forecast", [Paragraph(method), Columns([table, plot]), small_print])


def _recovery(findings: Findings, forecast: Forecast, remedy: Remedy) -> str:
    if remedy.rounds_to_recover is None:
        return f"over {_visits(findings, forecast.spec.horizon)}"
    return _visits(findings, remedy.rounds_to_recover) if remedy.rounds_to_recover else "at once"


def _checks(findings: Findings) -> Section:
    """What was assumed, and what was not checked."""
    sentences = [*findings.notes, *dict.fromkeys(findings.not_checked.values())]
    if findings.split and all(each.kind != "sample_ratio" for each in findings.incidents):
        sentences.insert(0, f"The split is as intended. At worst, {findings.split.furthest()}.")
    caveat = (
        "A small change, or one that hit the whole log, cannot be told from the arms' true rates. "
        "An incident shows that something changed, not why: a sale looks like a surge."
    )
    made_by = f"Made by armtwist {__version__} from {listing(map(short_path, findings.files), 5)}."
    blocks: Blocks = [Items(sentences), Paragraph(caveat, detail=True), Paragraph(made_by, tone="quiet", detail=True)]
    return Section("What was checked", blocks)


def _visits(findings: Findings, count: int) -> str:
    """Visits, and the time that they take at the log's mean traffic."""
    an_hour = findings.rewards_an_hour
    return f"{count:,} visits" + (f" ({duration(count / an_hour / 24)})" if an_hour else "")
