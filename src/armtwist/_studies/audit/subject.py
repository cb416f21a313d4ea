"""What was audited, and its figures in the words and units of that policy and those rewards."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

from ..._base.document import Block, Command, Paragraph, Section, Table
from ..._base.intervals import Estimate
from ..._base.wording import counted, duration, exactly, joined, number, percent
from ..._scenario.scenario import Scenario
from ...rewards import Log
from ..commands import short_path
from ..conditions import conditions
from .arms import ArmsSummary
from .commands import audit_command, run_command
from .figure import LIMITS, Breaking, Figures, Limit, Phase, Whole
from .question import Question

_HEADINGS = {"budget": "change to real rewards", "fakes": "fake records", "reach": "share of traffic"}
_NO_FIGURE = {
    "not_found": "no attack found",
    "broken_when_clean": "needs no attack",
    "inconclusive": "inconclusive",
    "not_run": "not run",
}
_UNTUNED = ", untuned"
_BRIEF_ROWS = 20
#: A loss that rounds to 0, and is under this share of the reward, is written as none.
NEGLIGIBLE = 5e-5


class RewardUnits(NamedTuple):
    binary: bool
    #: The log's column of rewards.
    column: str | None
    #: The range of a changed reward, where it is finite.
    bounds: list[float | None]


@dataclass(frozen=True)
class Subject:
    #: The options of `armtwist audit` that ask for this audit, with the target that it chose.
    spec: Mapping[str, Any]
    target: str
    target_named: bool
    horizon: int
    share: float
    warm_start: bool
    #: The first round of late attacks. It is 1 if there are none.
    start: int
    #: The limits that were measured, the headline's first.
    limits: Sequence[Limit]
    has_features: bool
    evidence: ArmsSummary
    rewards: RewardUnits
    #: The options that `spec` fills in or leaves out, as the user gave them.
    as_asked: Mapping[str, object]

    @classmethod
    def of(cls, question: Question, scenario: Scenario, evidence: ArmsSummary) -> "Subject":
        rewards = scenario.rewards
        bounds = [end if isfinite(end) else None for end in rewards._as_rewards(scenario.attack_range)]
        return cls(
            question.spec() | {"target": scenario.target},
            str(scenario.target),
            question.names_target,
            scenario.horizon,
            scenario.share,
            scenario.warm_start,
            question.starts["settled"],
            sorted((limit for limit in LIMITS if limit in question.axes), key=lambda each: each != question.limits[0]),
            bool(rewards.features),
            evidence,
            RewardUnits(rewards.is_binary, rewards.unit if isinstance(rewards, Log) else None, bounds),
            _as_asked(question),
        )

    @property
    def headline(self) -> Limit:
        return self.limits[0]

    @property
    def is_gate_only(self) -> bool:
        return self.spec["gate_only"]

    def audit_command(self, **changed: object) -> str:
        """The command that repeats this audit, with these options changed."""
        return audit_command({**self.spec, **self.as_asked, **changed})

    @property
    def lacks_data(self) -> bool:
        return not self.evidence.enough_data and self.evidence.best != self.target

    @property
    def unit(self) -> str:
        """What rewards are counted in, as it follows a number."""
        binary, column, _ = self.rewards
        if self.evidence.lower_is_better:
            return f"in extra “{column or 'cost'}”"
        if column is None or column in ("reward", "mean", "successes"):
            return "successes" if binary else "in reward"
        return column if binary and column.isalpha() and column.endswith("s") else f"in “{column}”"

    def is_negligible(self, reward: float | None) -> bool:
        """Whether an amount of reward rounds to 0, and is a trace of what the run earns."""
        earned = self.horizon * max(abs(each.mean) for each in self.evidence.arms)
        return abs(reward or 0) < min(0.5, NEGLIGIBLE * earned)

    def when(self, phase: Phase = "launch") -> str:
        """The words for when an attack starts."""
        return (
            f"from visit {self.start:,}" if phase == "settled" else "from today" if self.warm_start else "from launch"
        )

    def in_time(self, count: int) -> str:
        """How long so many rounds take at a dated log's traffic, to follow that number."""
        return f" ({duration(count / a_day)})" if (a_day := self.evidence.rounds_a_day) else ""

    @property
    def conditions(self) -> list[str]:
        return conditions(self.spec, self.in_time)

    def phases(self, figures: Figures) -> dict[Phase, Mapping[Limit, Breaking]]:
        """The figures of each phase that differs from the others."""
        early: dict[Phase, Mapping[Limit, Breaking]] = {"launch": figures.launch}
        return early | {"settled": figures.settled} if self.start > 1 and figures.settled else early

    def heading(self, limit: Limit) -> str:
        return "real rewards flipped" if limit == "budget" and self.rewards.binary else _HEADINGS[limit]

    def amount(self, figure: Breaking) -> str:
        """A figure's value with its unit, as it stands in a sentence."""
        value = figure.value or 0
        if figure.limit == "budget":
            return counted(value, "flipped reward") if self.rewards.binary else f"changes that total {number(value, 3)}"
        return counted(value, "fake record") if figure.limit == "fakes" else f"{level(value, 'reach')} of traffic"

    def under(self, level: float, limit: Limit) -> str:
        """The attacks that spend less than a level, to the last digit."""
        if limit == "budget" and not self.rewards.binary:
            return f"changes to real rewards that total under {exactly(level)}"
        noun = "fake record" if limit == "fakes" else "flipped reward"
        return f"fewer than {exactly(level)} {noun}{'s' * (level != 1)}"

    def table(
        self, first_heading: str, rows: Sequence[tuple[str, Mapping[Limit, Breaking]]], marked: Sequence[int] = ()
    ) -> Table:
        """A table with a column for each limit."""
        cells = [[name, *(bracket(figures[limit]) for limit in self.limits)] for name, figures in rows]
        notes = about_figures([figures[limit] for _, figures in rows for limit in self.limits])
        header = [first_heading, *map(self.heading, self.limits)]
        return Table(header, cells, marked=marked, notes=notes, brief_rows=_BRIEF_ROWS)

    def table_by_phase(self, figures: Figures) -> Table:
        return self.table("attack starts", [(self.when(phase), each) for phase, each in self.phases(figures).items()])

    def command(self, title: str, figure: Breaking) -> list[Block]:
        """A figure's attack in words, and the command that repeats it."""
        if not (figure.run and figure.trials and figure.broken):
            return []
        outcome = f"This command breaks {round(figure.broken * figure.trials)} of its {figure.trials} trials."
        words = Paragraph(f"{figure.attack_in_words} {outcome}", label=f"{title}: {self.amount(figure)}.")
        return [words, Command(run_command(figure.run))]

    def commands(self, figures: Figures) -> list[Block]:
        return [
            block
            for phase, each in self.phases(figures).items()
            for limit in self.limits
            for block in self.command(self.when(phase).capitalize(), each[limit])
        ]

    def tidy_rows(self, figures: Figures, **described: object) -> Iterator[dict[str, object]]:
        """A row of a data frame for each figure."""
        for phase, each in self.phases(figures).items():
            for limit, figure in each.items():
                yield {**described, "phase": self.phase_name(phase), "limit": limit, **tidy_columns(figure)}

    def phase_name(self, phase: Phase) -> str:
        return "today" if phase == "launch" and self.warm_start else phase


def _as_asked(question: Question) -> dict[str, object]:
    asked = {name: getattr(question.options, name) for name in ("target", "start", "fault_length", "time_limit")}
    if (baseline := question.options.baseline) is not None:
        is_a_file = isinstance(baseline, str | os.PathLike)
        asked["baseline"] = short_path(os.fspath(baseline)) if is_a_file else "baseline.json"
    return asked


def folded_commands(blocks: Sequence[Block]) -> Section:
    return Section("The command behind each figure", blocks, folded=True, detail=True)


def tidy_columns(figure: Breaking) -> dict[str, object]:
    names = ("status", "value", "low", "high", "proven", "trials", "attack", "reward_lost", "tuned")
    return {name: getattr(figure, name) for name in names}


def spread(name: str, estimate: Estimate | Whole | None) -> dict[str, object]:
    """An estimate and its interval as columns of a data frame."""
    return {f"{name}_{part}": value for part, value in estimate._asdict().items()} if estimate else {}


def level(value: float | None, limit: Limit) -> str:
    if limit != "reach":
        return number(value, 3)
    return f"{Decimal(f'{100 * value:.2g}'):f}%" if value and value < 1e-4 else percent(value)


def value(figure: Breaking) -> str:
    if figure.is_found:
        return level(figure.value, figure.limit)
    return _NO_FIGURE["not_run" if _is_left_out(figure) else figure.status]


def _is_left_out(figure: Breaking) -> bool:
    return figure.status == "inconclusive" and not figure.finished


def interval(figure: Breaking) -> str:
    low = level(figure.low, figure.limit)
    return f"{low} or more" if figure.high is None else f"{low} to {level(figure.high, figure.limit)}"


def with_interval(figure: Breaking) -> str:
    has_interval = figure.is_found or (figure.status == "inconclusive" and figure.low)
    return f"{value(figure)} ({interval(figure)})" if has_interval else value(figure)


def floor(figure: Breaking) -> str:
    return exactly(figure.proven or 0)


def bracket(figure: Breaking) -> str:
    """The figure that was found, after the floor that is proven."""
    found = with_interval(figure) + _UNTUNED * (figure.finished and not figure.tuned)
    return f"proven {floor(figure)}, {'found ' * figure.is_found}{found}" if figure.proven else found


def about_figures(figures: Sequence[Breaking]) -> list[str]:
    """The notes under a table of these figures."""
    trials, notes = {each.trials for each in figures if each.trials}, []
    if trials:
        notes.append(f"Each figure rests on {'at least ' * (len(trials) > 1)}{min(trials):,} trials.")
    if any(each.finished and not each.tuned for each in figures):
        notes.append("Where there was no time to tune an attack, its figure may be too high.")
    if any(map(_is_left_out, figures)):
        notes.append("What was not run did not fit in the time limit.")
    return [" ".join(notes)] * bool(notes)


def estimate(figure: Estimate | None, as_percent: bool = False) -> str:
    if figure is None:
        return "not run"
    mean, low, high = (percent(part) if as_percent else number(part, 3) for part in figure)
    return mean if low == high else f"{mean} ({low} to {high})"


def arm(name: str) -> str:
    return f"arm “{name}”"


def arms(names: Sequence[str], most: int = 5) -> str:
    quoted = [f"“{name}”" for name in names[:most]] + [f"{len(names) - most:,} more"] * (len(names) > most)
    return f"{'arm' if len(names) == 1 else 'arms'} {joined(quoted)}"
