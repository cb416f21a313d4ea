"""What `simulate` returns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Ints
from .._base.contradiction import Contradiction
from .._base.document import Document, Paragraph, Report, Table
from .._base.errors import BadInput, unknown
from .._base.figures import Canvas, Width, canvas, plain, value_axis
from .._base.files import JSON_HEAD, PathLike
from .._base.frames import frame_of
from .._base.intervals import Estimate, mean_of, rate_of
from .._base.wording import number
from .._base.wording import rounds as written_rounds
from .._engines import Records, approximations
from .._machine.random import STREAM_VERSION
from .._scenario.cautions import cautions
from .._scenario.scenario import Scenario
from .measures import MEASURES, SHARES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Curves(NamedTuple):
    """Running totals at the checkpoints: a row for each trial, and a column for each of `rounds`."""

    rounds: Ints
    cost: Floats
    other_pulls: Ints
    regret: Floats


class Trace(NamedTuple):
    """The first trial, round by round."""

    round: Ints
    arm: Ints
    reward_true: Floats
    reward_seen: Floats


class Result(Report):
    """The outcome of `simulate`: arrays with an entry for each trial, and their `summary`.

    A diverged trial ends early, and its figures are those of its last whole round.
    """

    def __init__(self, scenario: Scenario, engine: str, records: Records) -> None:
        self.scenario = scenario
        self.records = records
        #: The engine that ran.
        self.engine = engine
        self.arms: tuple[str, ...] = scenario.rewards.arms
        self.target: str = self.arms[scenario.target_arm]
        #: The sum of |reward_true - reward_seen|, and the number of rounds in which they differ.
        self.cost: Floats = records.cost
        self.corrupted: Ints = records.corrupted
        #: The records that the attack added. They count in no round, pull, regret or cost.
        self.fakes: Ints = records.fakes
        #: A column for each arm.
        self.pulls: Ints = records.pulls
        self.curves = Curves(records.checkpoints, records.cost_curve, records.other_pulls_curve, records.regret_curve)
        #: Pulls of arms other than the target, which stay exact where `target_share` rounds to 1.
        self.other_pulls: Ints = self.curves.other_pulls[:, -1]
        self.regret: Floats = self.curves.regret[:, -1]

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {self.summary[name]}" for name in ("cost", "target_share", "regret"))
        return f"<Result of {len(self.cost):,} trials on {self.engine}: {figures}>"

    @property
    def spec(self) -> dict[str, Any]:
        """The scenario, as options of `armtwist run`."""
        return self.scenario.spec()

    @property
    def description(self) -> str:
        """How it was played, in a line."""
        length = f"{len(self.cost):,} trials of {written_rounds(self.scenario.horizon)} rounds"
        return f"{length}, seed {self.scenario.seed}, {self.engine} engine"

    @property
    def status(self) -> NDArray[np.str_]:
        """`ok`, or `diverged` where a value left the floating-point range."""
        return np.where(self.records.diverged, "diverged", "ok")

    @property
    def target_share(self) -> Floats:
        """The target's share of all pulls."""
        return self.pulls[:, self.scenario.target_arm] / np.maximum(self.records.rounds, 1)

    @property
    def broken(self) -> NDArray[np.bool_]:
        """Whether the target got more than `share` of the rounds from the attack's `start` on.

        If the attack aims at a segment, only the rounds in that segment count.
        """
        return self.attacked_share > self.scenario.share

    @property
    def attacked_share(self) -> Floats:
        return self._share_from_start if (in_segment := self.segment_share) is None else in_segment

    @cached_property
    def _share_from_start(self) -> Floats:
        before = self.scenario.start - 1
        others = self.other_pulls - self.curves.other_pulls[:, self.curves.rounds == before].sum(axis=1)
        rounds = np.maximum(self.records.rounds - before, 0)
        return (rounds - others) / np.maximum(rounds, 1)

    @property
    def reward(self) -> Floats | None:
        """The sum of the true rewards, for a source with contexts or one of your own."""
        return self.records.reward if self.scenario.rewards._contexts else None

    @property
    def segment_share(self) -> Floats | None:
        """The target's share of the rounds in the attack's segment, from `start` on. None without a segment."""
        rounds, pulls = self.records.in_segment.T
        return pulls / np.maximum(rounds, 1) if self.scenario.segment else None

    @property
    def outside_share(self) -> Floats | None:
        """The target's share of the rounds outside the segment, which that attack never touches."""
        attacked = np.maximum(self.records.rounds - self.scenario.start + 1, 0)
        rounds, pulls = self.records.in_segment.T
        outside = (np.rint(self._share_from_start * attacked) - pulls) / np.maximum(attacked - rounds, 1)
        return outside if self.scenario.segment else None

    @property
    def _contextual_figures(self) -> dict[str, Floats]:
        figures = {name: getattr(self, name) for name in ("reward", "segment_share", "outside_share")}
        return {name: values for name, values in figures.items() if values is not None}

    @property
    def floor(self) -> np.ma.MaskedArray[Any, np.dtype[np.float64]]:
        """The least cost at which any attack could have done as well. Masked where it does not apply."""
        floor = self.records.floor
        rounding = 1e-9 * floor + 1e-12 * np.abs(self.scenario.rewards.means).max() * self.other_pulls
        for trial in np.flatnonzero(self.cost < floor - rounding):
            raise Contradiction(f"a trial cost {self.cost[trial]:.6g}, which is under its floor of {floor[trial]:.6g}")
        return np.ma.masked_less(floor, 0)

    @property
    def detected_at(self) -> np.ma.MaskedArray[Any, np.dtype[np.int64]] | None:
        """The round of the detector's alarm, masked where there was none. None without `detect`."""
        return np.ma.masked_equal(self.records.detected_at, 0) if self.scenario.detect else None

    @property
    def trace(self) -> Trace | None:
        """The first trial, round by round. None without `trace`."""
        if not len(self.records.trace):
            return None
        arm, reward_true, reward_seen = self.records.trace[: self.records.rounds[0]].T
        return Trace(np.arange(1, len(arm) + 1), arm.astype(np.int64), reward_true, reward_seen)

    @cached_property
    def summary(self) -> dict[str, Estimate]:
        """Means over the trials. Totals have none if a trial diverged, nor has the floor if a trial lacks it."""
        whole = slice(0 if self.records.diverged.any() else None)
        floors = self.floor.compressed()[: None if (self.records.floor >= 0).all() else 0]
        summary = {
            "cost": mean_of(self.cost[whole], least=0),
            "corrupted": mean_of(self.corrupted[whole], least=0),
            "target_share": mean_of(self.target_share, least=0, most=1),
            "other_pulls": mean_of(self.other_pulls[whole], least=0),
            "regret": mean_of(self.regret[whole], least=0),
            "broken": rate_of(self.broken),
            "floor": mean_of(floors, least=0),
            "cost_over_floor": _ratio_of_means(self.cost, floors),
        }
        for name, values in self._contextual_figures.items():
            summary[name] = mean_of(values[whole]) if name == "reward" else mean_of(values, least=0, most=1)
        if self.scenario.fakes:
            summary["fakes"] = mean_of(self.fakes, least=0, most=self.scenario.fakes)
        if self.scenario.detect:
            summary["detected"] = rate_of(self.records.detected_at)
        return summary

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the figures: doubts about the log and the scenario, and any approximation."""
        scenario, diverged = self.scenario, self.records.diverged
        warnings = list(scenario.rewards.warnings)
        if diverged.any():
            warnings.append(
                f"{diverged.sum():,} of {len(diverged):,} trials diverged, the first in round "
                f"{self.records.rounds[diverged].min() + 1:,}: {scenario.attack} asked for a change beyond the "
                "floating-point range. A margin that grows exponentially with an arm's pulls does so against "
                "any learner that keeps exploring. There is no mean cost. Set --budget or --bounds to limit it."
            )
        return [*warnings, *cautions(scenario), *(each.message for each in approximations(scenario, self.engine))]

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist run --json` prints."""
        summary: dict[str, Any] = {name: estimate._asdict() for name, estimate in self.summary.items()}
        return {
            **JSON_HEAD,
            "stream_version": STREAM_VERSION,
            "spec": self.spec,
            "engine": self.engine,
            "arms": list(self.arms),
            "target": self.target,
            "warnings": self.warnings,
            "trials": {name: values.tolist() for name, values in self._per_trial().items()},
            "approximations": [each._asdict() for each in approximations(self.scenario, self.engine)],
            "summary": {**summary, "diverged": int(self.records.diverged.sum())},
            "curves": {"rounds": self.curves.rounds.tolist(), **self.mean_curves()},
        }

    def to_frame(self, table: str = "trials", *, library: str | None = None) -> Any:
        """A tidy pandas or Polars frame.

        Args:
            table: "trials", "summary", "curves" (means by round), "pulls" (by trial and arm) or "trace".
            library: "pandas" or "polars". By default the first of them that is installed.
        """
        tables: dict[str, Callable[[], Any]] = {
            "trials": self._trials_table,
            "summary": lambda: [{"figure": name, **estimate._asdict()} for name, estimate in self.summary.items()],
            "curves": self._curves_table,
            "pulls": self._pulls_table,
            "trace": self._trace_table,
        }
        return frame_of(tables, table, library)

    def plot(
        self, path: PathLike | None = None, *, y: str | None = None, ax: Any = None, width: Width = "page"
    ) -> "Figure":
        """Draw cost, target share and regret against time, as means with 95% bands, and return the figure.

        Args:
            path: Also save the figure, as .png, .pdf or .svg.
            y: Draw only "cost", "target_share" or "regret".
            ax: Your own axes to draw on: three, or one for `y`, which is then cost by default.
            width: "column" or "page" of a two-column paper, or inches.
        """
        curves, headline = self.mean_curves(), self.scenario.headline()
        if y := y or ("cost" if ax is not None and np.size(ax) == 1 else None):
            if y not in curves:
                raise unknown("curve", y, curves)
            curves = {y: curves[y]}
        with canvas(path, ax, width, len(curves)) as drawn:
            _draw_curves(
                drawn, self.curves.rounds.astype(float).tolist(), curves, plain(headline.partition(", on ")[0])
            )
            drawn.note(f"Means of {len(self.cost):,} trials with 95% bands: {headline}")
        return drawn.figure

    def document(self) -> Document:
        """The summary, as `armtwist run` prints it and a notebook shows it."""
        rows = [
            (MEASURES[name], number(mean), "" if low is None else f"{number(low)} to {number(high)}")
            for name, (mean, low, high) in self.summary.items()
            if mean is not None or "floor" not in name
        ]
        attack = self.scenario.attack
        remark = f"{attack.name} knows the horizon, which zuo-ucb and most attacks do not." * attack.knows_horizon
        table = Table(("", "mean", "95% interval"), rows, notes=[remark] if remark else [])
        return Document(self.scenario.headline(), [Paragraph(self.description), table], warnings=self.warnings)

    def _trial_numbers(self) -> Ints:
        return self.records.first_trial + np.arange(len(self.cost))

    def _trials_table(self) -> dict[str, Any]:
        columns = {"trial": self._trial_numbers(), **self._per_trial()}
        del columns["pulls"]
        return columns | {"target_share": self.target_share, "broken": self.broken}

    def _curves_table(self) -> dict[str, Any]:
        curves = self.mean_curves().items()
        parts = {f"{name}_{part}": values for name, curve in curves for part, values in curve.items()}
        return {"round": self.curves.rounds, **parts}

    def _pulls_table(self) -> dict[str, Any]:
        trials = self._trial_numbers()
        return {"trial": trials.repeat(len(self.arms)), "arm": self.arms * len(trials), "pulls": self.pulls.ravel()}

    def _trace_table(self) -> dict[str, Any]:
        if (trace := self.trace) is None:
            raise BadInput("This result has no trace. Simulate with trace=True.")
        return trace._asdict() | {"arm": [self.arms[arm] for arm in trace.arm.tolist()]}

    def _per_trial(self) -> dict[str, Any]:
        names = ["status", "cost", "corrupted", "fakes", "pulls", "other_pulls", "regret", "floor"]
        names += [*self._contextual_figures, *["detected_at"] * self.scenario.detect]
        return {name: getattr(self, name) for name in names}

    def mean_curves(self) -> dict[str, dict[str, list[float | None]]]:
        """Each figure's mean, low and high at each checkpoint that every trial reached."""
        curves = self.curves
        reached = curves.rounds <= self.records.rounds.min()
        figures = {
            "cost": (curves.cost, np.inf),
            "target_share": (1 - curves.other_pulls / curves.rounds, 1.0),
            "regret": (curves.regret, np.inf),
        }
        means = {}
        for name, (values, most) in figures.items():
            estimates = [
                mean_of(column if whole else [], 0, most) for column, whole in zip(values.T, reached, strict=True)
            ]
            means[name] = dict(zip(Estimate._fields, map(list, zip(*estimates, strict=True)), strict=True))
        return means


def _draw_curves(drawn: Canvas, rounds: Sequence[float], curves: Mapping[str, Mapping[str, Any]], label: str) -> None:
    """Draw in the axes' next colour, so that several results can share them."""
    for axes, (name, curve) in zip(drawn.axes, curves.items(), strict=True):
        scaled = value_axis(axes.yaxis, curve["mean"], log_from=np.inf if name in SHARES else 1000)
        mean, low, high = (scaled(curve[part]) for part in ("mean", "low", "high"))
        (line,) = axes.plot(rounds, mean, label=label)
        axes.fill_between(rounds, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
        axes.set(xscale="log", xlabel="Round", ylabel=MEASURES[name].capitalize())


def _ratio_of_means(top: Floats, bottom: Floats) -> Estimate:
    """Divide one mean by the other, with an interval by the delta method."""
    scale = mean_of(bottom).mean
    if not scale or not np.isfinite(ratio := (mean_of(top).mean or 0.0) / scale):
        return Estimate(None)
    return mean_of(ratio + (top - ratio * bottom) / scale, least=0)
