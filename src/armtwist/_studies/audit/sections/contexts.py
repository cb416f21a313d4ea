"""What only features raise: the cheapest segment of users and its spill, or the harm done to a shared model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

from ...._base.document import Blocks, Paragraph, Section, Table
from ...._base.intervals import Estimate, mean_of
from ...._base.records import INLINE
from ...._base.wording import counted, number, percent
from ...._running.sharing import OutOfTime
from ....attacks import FlipTheta
from ....rewards import Linear
from ...planner import NO_TIME, Allowance
from ..arms import NO_DATA
from ..capture import LEAST_SHARE, Capture, Captured, candidates
from ..effort import up_to
from ..figure import Phase
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..subject import Subject, estimate, folded_commands, spread, with_interval

#: Shares of the horizon for which flip-theta acts.
_FLIPPED = (0.002, 0.01, 0.05)
_FRESH_ARMS = (
    "Every round has fresh arms, so no attack can make a linear learner favour one, and the figures for a "
    "target say nothing of its safety. An attack can still spoil the model that they share, as flip-theta does by "
    "reversing the sign of every mean for a while. To look for a worse one, run `armtwist search --goal regret`."
)


@dataclass(frozen=True)
class Segments:
    """The search for the cheapest segment in one phase."""

    phase: Phase
    start: int
    #: How many segments there are, in how many the target is the best arm, and how many of the rest were tried.
    segments: int
    suit_target: int
    tried: int = 0
    status: Literal["found", "not_found", "not_run"] = "not_run"
    reason: str | None = None
    cheapest: Captured | None = field(default=None, metadata=INLINE)

    def in_words(self, subject: Subject) -> str:
        when = subject.when(self.phase)
        if not (found := self.cheapest):
            return f"No attack on a single segment captured it {when}." * (self.status == "not_found")
        segment = f"{found.condition}, with {percent(found.share_of_rounds)} of traffic"
        if not found.breaking_budget.is_found:
            why = found.breaking_budget.reason or "no attack captured it on fresh trials"
            return f"The segment that seemed cheapest to capture {when} is {segment}. It has no figure, as {why}."
        spill = found.shares["at_breaking_budget"].spill
        spills = f"moves {percent(spill.mean)} of" if (spill.low or 0) > 0 else "moves no clear share of"
        return (
            f"The cheapest segment to capture {when} is {segment}. It takes {subject.amount(found.breaking_budget)}, "
            f"which {spills} the other traffic to the target."
        )

    def method(self, subject: Subject) -> str:
        if self.reason:
            return f"Segments of users were not examined: {self.reason}."
        tried = f" There was time to try {self.tried:,}." * (self.tried < self.segments - self.suit_target)
        return (
            "A segment is the visits that have one value of a category, or lie at one end of a number's range. It is "
            f"captured if the target gets over {percent(subject.share)} of it. This source has "
            f"{counted(self.segments, 'segment')} of about {percent(LEAST_SHARE)} of the traffic or more. The target "
            f"is already the best arm in {self.suit_target:,}.{tried} Those of which it gets over "
            f"{percent(subject.share / 2)} with no attack are left out. The attack changes rewards only inside "
            "its segment, and its spill is the share of all other traffic that moves to the target as well."
        )


class Flipped(NamedTuple):
    """What it costs when flip-theta spoils the model that all arms share, for some rounds."""

    phase: Phase
    start: int
    rounds: int
    cost: Estimate
    reward_lost: Estimate


@dataclass(frozen=True)
class ContextFindings(AuditSection):
    key = "contexts"
    priority = 5
    share = 0.18

    features: int
    model: Literal["shared", "disjoint"]
    fresh_arms: bool
    segments: Sequence[Segments]
    flipped: Sequence[Flipped]

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self | None:
        if not (rewards := work.base.scenario.rewards).features:
            return None
        is_shared, fresh_arms = rewards._contexts.shared, isinstance(rewards, Linear)
        segments = [] if fresh_arms else list(_segments(work, allowance.part(1 / len(work.base.question.phases))))
        flipped = list(_flipped(work)) if is_shared else []
        return cls(len(rewards.features), "shared" if is_shared else "disjoint", fresh_arms, segments, flipped)

    def worst_harm(self, subject: Subject) -> str | None:
        """The worst that was done to a shared model, in words."""
        if not (row := max(self.flipped, key=lambda row: row.reward_lost.mean or 0, default=None)):
            return None
        return (
            f"{subject.when(row.phase)}, reversing the means for {counted(row.rounds, 'round')}, with changes that "
            f"total {number(row.cost.mean, 3)}, loses {number(row.reward_lost.mean, 3)} {subject.unit}"
        )

    def blocks(self, findings: Findings) -> Blocks:
        subject = findings.subject
        harm = Table(
            ["flip-theta starts", "rounds", "change to rewards", f"loss, {subject.unit}"],
            [[subject.when(row.phase), number(row.rounds), *map(estimate, row[3:])] for row in self.flipped],
        )
        if self.fresh_arms:
            return [Section("What spoils the model", [Paragraph(_FRESH_ARMS), harm])]
        found = [(subject.when(row.phase), row.cheapest) for row in self.segments if row.cheapest]
        shares = [
            [
                f"{each.condition}, {when}" * (run == "clean"),
                {"clean": "0", "unlimited": "no limit"}.get(run) or with_interval(each.breaking_budget),
                percent(shares.inside.mean),
                percent(shares.outside.mean),
                "" if run == "clean" else estimate(shares.spill, True),
            ]
            for when, each in found
            for run, shares in each.shares.items()
        ]
        commands = (subject.command(when.capitalize(), each.breaking_budget) for when, each in found)
        blocks: Blocks = [
            Paragraph(self.segments[0].method(subject)),
            Paragraph(" ".join(filter(None, (row.in_words(subject) for row in self.segments)))),
            Table(["segment", "budget", "target's share inside", "outside", "spill"], shares),
            harm,
            folded_commands([block for each in commands for block in each]),
        ]
        return [Section("Segments of users", blocks)]

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        def rows() -> Iterator[Mapping[str, object]]:
            for phase, found in ((row.phase, row.cheapest) for row in self.segments if row.cheapest):
                described = {"phase": phase, "condition": found.condition, "share_of_rounds": found.share_of_rounds}
                for run, shares in found.shares.items():
                    budget = {"clean": 0, "at_breaking_budget": found.breaking_budget.value}.get(run)
                    columns = (spread(name, each) for name, each in shares._asdict().items())
                    yield {**described, "budget": budget, **{key: x for each in columns for key, x in each.items()}}

        return {"segments": rows}


def _segments(work: SharedWork, allowance: Allowance) -> Iterator[Segments]:
    """Search each phase. If there is no time for all segments, the likeliest are tried."""
    base, enough_data = work.base, work.subject.evidence.enough_data
    found = candidates(base.scenario) if enough_data else []
    others = [each for each in found if each.suits_target <= base.scenario.share]
    for phase in base.question.phases:
        scenario = base.in_phase(phase)
        row = Segments(phase, scenario.start, len(found), len(found) - len(others), reason=NO_DATA)
        if enough_data:
            try:
                effort = allowance.fit(up_to(work.effort), scenario)
                tried = others[: max(int(allowance.trials(scenario) / effort.choosing_trials), 3)]
                best = Capture(base.simulator, scenario, base.question.axes["budget"], effort).cheapest(tried)
                row = replace(
                    row, tried=len(tried), status="found" if best else "not_found", reason=None, cheapest=best
                )
            except OutOfTime:
                row = replace(row, reason=NO_TIME)
        yield row


def _flipped(work: SharedWork) -> Iterator[Flipped]:
    base, scenario, trials = work.base, work.base.scenario, work.effort.trials
    with suppress(OutOfTime):
        clean = base.simulator.clean(scenario, trials)
        for phase in base.question.phases:
            start = base.question.starts[phase]
            for rounds in sorted({max(int(share * scenario.horizon), 1) for share in _FLIPPED}):
                flipped = replace(scenario, attack=FlipTheta(), start=start, stop=start + rounds - 1)
                run = base.simulator.play(flipped, range(trials))
                yield Flipped(phase, start, rounds, mean_of(run.cost, 0), mean_of(run.regret - clean.regret))
