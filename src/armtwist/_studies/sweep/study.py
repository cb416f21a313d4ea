"""Checks each value of a sweep's grids, and combines the values into scenarios."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from ..._base.errors import BadInput, unknown
from ..._base.parameters import checked
from ..._engines import ENGINES, seconds_per_trial
from ..._options import LogOptions
from ..._running.sharing import MAX_CELLS, Job
from ..._scenario.from_options import LOG_OPTIONS, REWARD_OPTIONS, rewards_from, scenario_from
from ..._scenario.scenario import Scenario
from .digests import Digest, Digests
from .grid import Grid, size_of
from .inputs import Inputs, Player, log_digest, timeline_digest
from .schema import OPTION_COLUMNS, RENAMED_ENGINES, Row, as_column, scenario_key

MAX_TRIALS = 10**8
_DEFAULTS: Grid = {
    **{name: [Scenario.defaults()[name]] for name in ("learner", "attack", "trials", "seed")},
    "guard": [()],
    "engine": ["auto"],
}
#: These give the same numbers wherever their curves are sampled, and a sweep stores no curves.
_NEED_NO_CHECKPOINTS = ("python", "step", "leap")


class Combination(NamedTuple):
    """One value from each axis of a grid. The values may not fit together."""

    learner: Player
    attack: Player
    guards: Sequence[Player]
    engine: str
    #: The other options of `run`.
    options: Mapping[str, Any]

    def specs(self) -> dict[str, str]:
        """The learner, attack and guards, as their columns hold them."""
        guard = as_column("guard", [each.spec for each in self.guards])
        return {"learner": self.learner.spec, "attack": self.attack.spec, "guard": guard}


@dataclass(frozen=True)
class Point:
    """A point of a grid: a checked scenario, and what its stored rows say of it."""

    scenario: Scenario
    options: Row
    #: These two are JSON, as they are stored.
    parameters: str
    digests: str

    @property
    def engine(self) -> str:
        """The engine's name in the rows, which is part of the key."""
        return self.options["engine"]

    @property
    def playing_engine(self) -> str:
        return RENAMED_ENGINES.get(self.engine, self.engine)

    @cached_property
    def key(self) -> str:
        return scenario_key(self.options)

    @property
    def row(self) -> Row:
        return {**self.options, "parameters": self.parameters, "digests": self.digests, "scenario": self.key}

    @property
    def most_trials_at_once(self) -> int:
        return max(MAX_CELLS // (self.scenario.n_arms + 10), 1)

    def on(self, engine: str) -> "Point":
        return replace(self, options=self.options | {"engine": engine})

    def job(self, trials: range) -> Job:
        checkpoints = () if self.engine in _NEED_NO_CHECKPOINTS else None
        return Job(self.scenario, trials, checkpoints, self.playing_engine)

    def guess_seconds(self, trials: int) -> float:
        """Guess the time of so many trials, well enough to weigh points against each other before any has run."""
        return 1e-3 + trials * seconds_per_trial(self.scenario, self.playing_engine)


class Study:
    """The grids of a sweep, with each value checked and loaded.

    A value that is wrong by itself is refused here. Values that only do not fit together are refused by `point`.
    """

    def __init__(self, grids: Sequence[Grid], folder: Path = Path()) -> None:
        self._inputs = Inputs(folder)
        #: For each log and each source of a user's, the digests of what was read from it.
        self.digests: dict[str, set[Digest]] = defaultdict(set)
        self.size = size_of(grids)
        self._grids = [self._checked_grid({**_DEFAULTS, **grid}) for grid in grids]
        for arms in self._inputs.loaded.values():
            self._note(arms.digests)
        trials = sum(size_of([grid]) // len(grid["trials"]) * max(grid["trials"]) for grid in self._grids)
        if trials > MAX_TRIALS:
            raise BadInput(f"The grid has {trials:,} trials, over the limit of {MAX_TRIALS:,}. Use fewer.")

    @property
    def warnings(self) -> list[str]:
        """What reading the logs gave cause to say."""
        return list(dict.fromkeys(text for arms in self._inputs.loaded.values() for text in arms.rewards.warnings))

    def values_of(self, name: str) -> set[Any]:
        """The values that "seed" or "engine" takes in any grid."""
        return {value for grid in self._grids for value in grid[name]}

    def combinations(self) -> Iterator[Combination]:
        """Every combination of each grid, always in the same order."""
        for grid in self._grids:
            for rest in _combinations(grid):
                yield Combination(rest.pop("learner"), rest.pop("attack"), rest.pop("guard"), rest.pop("engine"), rest)

    def point(self, combination: Combination) -> Point:
        """Build a combination's scenario. Its engine is still the one that the grid asks for, which may be auto."""
        learner, attack, guards, engine, options = combination
        arms = self._inputs.arms(options)
        rules = {"learner": learner.component, "attack": attack.component, "guard": [each.component for each in guards]}
        scenario = scenario_from({**options, **rules}, arms.rewards)
        guards = sorted(guards, key=lambda each: scenario.guards.index(each.component))
        players, specs = (learner, attack, *guards), combination._replace(guards=guards).specs()

        spec = {**scenario.spec(), **arms.spec, **specs, "bounds": scenario.bounds, "engine": engine}
        digests = arms.digests | {name: digest for each in players for name, digest in each.digests.items()}
        if scenario.rewards.features != arms.rewards.features:  # A rule has asked for the log's features.
            digests[f"the features of {spec['log']}"] = log_digest(scenario.rewards)
            self._note(digests)
        if scenario.warm_start and (timeline := scenario.rewards._timeline):  # The same totals may lie on other days.
            digests[f"the dates of {spec['log']}"] = timeline_digest(timeline)
            self._note(digests)
        return Point(
            scenario,
            options={name: as_column(name, spec.get(name)) for name in OPTION_COLUMNS},
            parameters=json.dumps({name: value for each in players for name, value in each.parameters.items()}),
            digests=json.dumps({name: digest.full for name, digest in digests.items()}, sort_keys=True),
        )

    def _note(self, digests: Digests) -> None:
        for name, digest in digests.items():
            self.digests[name].add(digest)

    def _checked_grid(self, grid: Grid) -> Grid:
        grid = {name: [self._checked(name, value) for value in values] for name, values in grid.items()}
        if not grid.keys() & {"log", "means", "rewards", "theta"}:
            raise BadInput('A grid names no arms. Add means = [[1, 0]], or log = "FILE".')
        if "log" in grid or "theta" in grid or any(":" in kind for kind in grid.get("rewards", ())):
            for options in _combinations({name: grid[name] for name in REWARD_OPTIONS if name in grid}):
                self._inputs.arms(options)
        return grid

    def _checked(self, name: str, value: Any) -> Any:
        if name in ("learner", "attack"):
            return self._player(name, value)
        if name == "guard":
            return [self._player(name, each) for each in value]
        if name == "bounds":
            return scenario_from({"means": [1, 0], "bounds": value}).bounds
        if name in Scenario.defaults() and name != "rewards":
            return checked(name, value, _annotations(Scenario)[name])
        if name == "log":
            return self._inputs.named_log(value)
        if name == "rewards" and (str(value).lower() == "linear" or (isinstance(value, str) and ":" in value)):
            return value  # It is checked with the options that it needs.
        if name in ("means", "rewards", "sigma"):
            rewards_from({"means": [1, 0], name: value})
        elif name == "engine" and value not in (*ENGINES, *RENAMED_ENGINES):
            raise unknown("engine", str(value), ENGINES)
        elif name in LOG_OPTIONS:
            checked(name, value, _annotations(LogOptions)[name])
        return value

    def _player(self, kind: str, spec: Any) -> Player:
        made = self._inputs.player(kind, spec)
        self._note(made.digests)
        for name in (name for name in made.digests if len(self.digests[name]) > 1):
            raise BadInput(
                f"Two different rules are both named {name}. Give each a name of its own, with def or class."
            )
        return made


def _combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


@cache
def _annotations(options: type) -> dict[str, Any]:
    return get_type_hints(options, include_extras=True)
