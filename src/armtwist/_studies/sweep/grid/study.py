"""Checks each value of a sweep's grids, and combines the values into the points of the grids."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from os import PathLike, path
from pathlib import Path
from typing import Any

from ...._base.errors import BadInput, unknown
from ...._base.parameters import _validated
from ...._engines import ENGINES, choose_engine
from ...._options import LogOptions
from ...._scenario.from_options import LOG_OPTIONS, REWARD_OPTIONS, given, rewards_from, scenario_from
from ...._scenario.scenario import Scenario
from ....rewards import Rewards
from ..store.schema import OPTION_COLUMNS, as_column
from .file import Grid, size_of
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
        self._folder = folder
        self._paths: dict[str, Path] = {}
        self._logs: dict[str, Any] = {}
        #: For each log and each source file of a user's, the digests of what was read from it.
        self.digests: dict[str, set[str]] = defaultdict(set)
        self.size = size_of(grids)
        self._grids = [self._checked_grid({**_DEFAULTS, **grid}) for grid in grids]
        self.seeds = {seed for grid in self._grids for seed in grid["seed"]}
        self.engines = {engine for grid in self._grids for engine in grid["engine"]}
        trials = sum(size_of([grid]) // len(grid["trials"]) * max(grid["trials"]) for grid in self._grids)
        if trials > MAX_TRIALS:
            raise BadInput(f"The grid has {trials:,} trials, over the limit of {MAX_TRIALS:,}. Use fewer.")

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for log in self._logs.values() for warning in log.warnings))

    def combinations(self) -> Iterator[dict[str, Any]]:
        """The options of each scenario, always in the same order."""
        for grid in self._grids:
            yield from _combinations(grid)

    def point(self, options: Mapping[str, Any]) -> Point:
        learner, attack, guards = options["learner"], options["attack"], options["guard"]
        components = {"learner": learner.component, "attack": attack.component}
        rewards = self._rewards(options)
        scenario = scenario_from({**options, **components, "guard": [each.component for each in guards]}, rewards)
        engine = choose_engine(scenario, options["engine"])
        guards = sorted(guards, key=lambda each: scenario.guards.index(each.component))
        players = (learner, attack, *guards)

        spec = {**scenario.spec(), **specs_of({**options, "guard": guards}), "bounds": scenario.bounds}
        digests = {name: digest for each in players for name, digest in each.digests.items()}
        if options.get("log"):
            spec["log"] = options["log"]
            digests[options["log"]] = _digest_of(rewards)
        columns = {name: as_column(name, spec.get(name)) for name in OPTION_COLUMNS}
        columns |= {
            "parameters": json.dumps({name: value for each in players for name, value in each.parameters.items()}),
            "digests": json.dumps(digests, sort_keys=True),
        }
        return Point(scenario, columns).on(engine)

    def _checked_grid(self, grid: Grid) -> Grid:
        grid = {name: [self._checked(name, value) for value in values] for name, values in grid.items()}
        if "log" not in grid and "means" not in grid:
            raise BadInput('A grid names no arms. Add means = [[1, 0]], or log = "FILE".')
        if "log" in grid:
            for options in _combinations({name: grid[name] for name in REWARD_OPTIONS if name in grid}):
                self._rewards(options)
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
            if not isinstance(value, str | PathLike):
                raise BadInput(f"log must be the path of a file, not a value of type {type(value).__name__}.")
            return self._locate(str(value))[1]
        if name in ("means", "rewards", "sigma"):
            rewards_from({"means": [1, 0], name: value})
        elif name == "engine" and value not in ENGINES:
            raise unknown("engine", str(value), ENGINES)
        elif name in LOG_OPTIONS:
            _validated(name, value, LogOptions._adapter(name))
        return value

    def _player(self, kind: str, spec: Any) -> Player:
        made = player(kind, spec, self._locate)
        for name, digest in made.digests.items():
            self.digests[name].add(digest)
        return made

    def _rewards(self, options: Mapping[str, Any]) -> Rewards:
        """A log is read once for all the scenarios that read it alike."""
        options = given(options, REWARD_OPTIONS)
        if "log" not in options:
            return rewards_from(options)
        if (reading := repr(options)) not in self._logs:
            self._logs[reading] = rewards_from({**options, "log": self._paths[options["log"]]})
            self.digests[options["log"]].add(_digest_of(self._logs[reading]))
        return self._logs[reading]

    def _locate(self, written: str) -> tuple[Path, str]:
        """A file's path, and its name in the results, which must mean the same on another machine."""
        file = Path(path.expanduser(written))  # noqa: PTH111 (Path's own raises on a name like ~log.csv)
        name, file = file.name if file.is_absolute() else file.as_posix(), self._folder / file
        if not path.exists(file):  # noqa: PTH110 (Path's own raises on a name that is too long)
            raise BadInput(f"There is no file {file}. A path in a sweep file starts from that file's folder.")
        if not self._paths.setdefault(name, file).samefile(file):
            raise BadInput(f"Two files would be stored under the name {name}. Give relative paths to them.")
        return file, name


def specs_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """The players of a combination, as text."""
    guards = [each.spec for each in options["guard"]]
    return {"learner": options["learner"].spec, "attack": options["attack"].spec, "guard": guards}


def _combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def _digest_of(log: Any) -> str:
    return log._digest[:16]
