"""Sources of rewards as a sweep records them, with a digest of each log and of any source that a user wrote."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

from ...._base.errors import BadInput
from ...._scenario.catalogue import _USERS_OWN
from ...._scenario.from_options import REWARD_OPTIONS, given, rewards_from
from ....rewards import Log, Rewards
from .places import Places


class Arms(NamedTuple):
    rewards: Rewards
    #: The options that are stored otherwise than the source would say.
    spec: dict[str, str]
    digests: dict[str, str]


class NamedLog(NamedTuple):
    name: str
    #: Paths, a data frame, or a log that is already read.
    source: Any


class ArmsReader:
    """A log is read once for all the scenarios that read it alike."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._frames: dict[int, NamedLog] = {}
        #: By the options that they were read with.
        self.read: dict[str, Arms] = {}

    def named(self, log: Any) -> NamedLog:
        """What has no path is numbered in the order in which the grid names it."""
        files = log if isinstance(log, list | tuple) else [log]
        if files and all(isinstance(file, str | PathLike) for file in files):
            paths, names = zip(*(self._places.locate(str(file)) for file in files), strict=True)
            return NamedLog(" + ".join(names), list(paths) if paths[1:] else paths[0])
        if not isinstance(log, Log) and not hasattr(log, "columns"):
            raise BadInput(f"log must be a path or a data frame, not a value of type {type(log).__name__}.")
        return self._frames.setdefault(id(log), NamedLog(f"frame {len(self._frames) + 1}", log))

    def arms(self, options: Mapping[str, Any]) -> Arms:
        options = given(options, REWARD_OPTIONS)
        log, spec = options.get("log"), str(options.get("rewards", "")).strip()
        if not log and not _USERS_OWN.fullmatch(spec):
            return Arms(rewards_from(options), {}, {})
        if (reading := repr(options | {"log": log and log.name})) not in self.read:
            self.read[reading] = _of_log(log, options) if log else self._of_own_source(spec, options)
        return self.read[reading]

    def _of_own_source(self, spec: str, options: dict[str, Any]) -> Arms:
        own = self._places.own(spec)
        rewards = rewards_from(options | {"rewards": own.to_load})
        return Arms(rewards, {"rewards": own.stored}, own.digests())


def _of_log(log: NamedLog, options: dict[str, Any]) -> Arms:
    rewards: Any = log.source
    if not isinstance(rewards, Log):
        rewards = rewards_from(options | {"log": log.source})
    elif others := [name for name in options if name != "log"]:
        raise BadInput(f"A rewards.Log is already read, so {others[0]} cannot be used with it. Give that to the Log.")
    return Arms(rewards, {"log": log.name}, {log.name: rewards._digest[:16]})
