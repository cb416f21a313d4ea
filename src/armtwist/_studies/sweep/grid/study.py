"""Checks each value of a sweep's grids, and combines the values into the points of the grids."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from ...._base.errors import BadInput, unknown
from ...._base.parameters import _validated
from ...._engines import ENGINES, choose_engine
from ...._options import LogOptions
from ...._running.sharing import Runner
from ...._scenario.from_options import LOG_OPTIONS, REWARD_OPTIONS, rewards_from, scenario_from
from ...._scenario.scenario import Scenario
from ..store.schema import OPTION_COLUMNS, as_column
from .arms import ArmsReader
from .file import Grid, size_of
from .places import Places
from .players import Player, player
from .point import Point

MAX_TRIALS = 10**8
_DEFAULTS: Grid = {
    **{name: [Scenario.defaults()[name]] for name in ("learner", "attack", "trials", "seed")},
    "guard": [()],
    "engine": ["auto"],
}


class Study:
    """A value that is wrong by itself is refused here. Values that only do not fit together fail in `point`."""

    def __init__(self, grids: Sequence[Grid], folder: Path) -> None:
        self._places = Places(folder)
        self._arms = ArmsReader(self._places)
        self._runner = Runner(1)
        #: For each log and each source of a user's, the digests of what was read from it.
        self.digests: dict[str, set[str]] = defaultdict(set)
        self.size = size_of(grids)
        self._grids = [self._checked_grid({**_DEFAULTS, **grid}) for grid in grids]
        for arms in self._arms.read.values():
            for name, digest in arms.digests.items():
                self.digests[name].add(digest)
        self.seeds = {seed for grid in self._grids for seed in grid["seed"]}
        self.engines = {engine for grid in self._grids for engine in grid["engine"]}
        trials = sum(size_of([grid]) // len(grid["trials"]) * max(grid["trials"]) for grid in self._grids)
        if trials > MAX_TRIALS:
            raise BadInput(f"The grid has {trials:,} trials, over the limit of {MAX_TRIALS:,}. Use fewer.")

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for arms in self._arms.read.values() for warning in arms.rewards.warnings))

    def combinations(self) -> Iterator[dict[str, Any]]:
        """The options of each scenario, always in the same order."""
        for grid in self._grids:
            yield from _combinations(grid)

    def point(self, options: Mapping[str, Any]) -> Point:
        learner, attack, guards, arms = (
            options["learner"],
            options["attack"],
            options["guard"],
            self._arms.arms(options),
        )
        components = {"learner": learner.component, "attack": attack.component}
        scenario = scenario_from({**options, **components, "guard": [each.component for each in guards]}, arms.rewards)
        engine = self._engine(scenario, options["engine"])
        guards = sorted(guards, key=lambda each: scenario.guards.index(each.component))
        players = (learner, attack, *guards)

        spec = {**scenario.spec(), **arms.spec, **specs_of({**options, "guard": guards}), "bounds": scenario.bounds}
        digests = {name: digest for each in (arms, *players) for name, digest in each.digests.items()}
        if scenario.rewards is not arms.rewards:  # A rule has asked for the log's features.
            name = f"the features of {spec['log']}"
            digests[name] = scenario.rewards._digest[:16]
            self.digests[name].add(digests[name])
        columns = {name: as_column(name, spec.get(name)) for name in OPTION_COLUMNS} | {
            "parameters": json.dumps({name: value for each in players for name, value in each.parameters.items()}),
            "digests": json.dumps(digests, sort_keys=True),
        }
        return Point(scenario, columns).on(engine)

    def _engine(self, scenario: Scenario, wanted: str) -> str:
        """A plain Python policy that breaks as it is tried out is left to fail as it plays, and is not skipped."""
        try:
            return self._runner.engine_for(scenario, wanted)
        except BadInput:
            if wanted == "auto" and scenario.is_plain_python:
                return choose_engine(scenario, "python")
            raise

    def _checked_grid(self, grid: Grid) -> Grid:
        grid = {name: [self._checked(name, value) for value in values] for name, values in grid.items()}
        if not grid.keys() & {"log", "means", "rewards", "theta"}:
            raise BadInput('A grid names no arms. Add means = [[1, 0]], or log = "FILE".')
        if "log" in grid or "theta" in grid or any(":" in kind for kind in grid.get("rewards", ())):
            for options in _combinations({name: grid[name] for name in REWARD_OPTIONS if name in grid}):
                self._arms.arms(options)
        return grid

    def _checked(self, name: str, value: Any) -> Any:
        if name in ("learner", "attack"):
            return self._player(name, value)
        if name == "guard":
            return [self._player(name, each) for each in value]
        if name == "bounds":
            return scenario_from({"means": [1, 0], "bounds": value}).bounds
        if name in Scenario.defaults() and name != "rewards":
            return _validated(name, value, Scenario._adapter(name))
        if name == "log":
            return self._arms.named(value)
        if name == "rewards" and (str(value).lower() == "linear" or (isinstance(value, str) and ":" in value)):
            return value  # It is checked with the options that it needs.
        if name in ("means", "rewards", "sigma"):
            rewards_from({"means": [1, 0], name: value})
        elif name == "engine" and value not in ENGINES:
            raise unknown("engine", str(value), ENGINES)
        elif name in LOG_OPTIONS:
            _validated(name, value, LogOptions._adapter(name))
        return value

    def _player(self, kind: str, spec: Any) -> Player:
        made = player(kind, spec, self._places)
        for name, digest in made.digests.items():
            if self.digests[name] - {digest}:
                raise BadInput(
                    f"Two different rules are both named {name}. Give each a name of its own, with def or class."
                )
            self.digests[name].add(digest)
        return made


def specs_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The players of a combination, as text."""
    guards = [each.spec for each in options["guard"]]
    return {"learner": options["learner"].spec, "attack": options["attack"].spec, "guard": guards}


def _combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
