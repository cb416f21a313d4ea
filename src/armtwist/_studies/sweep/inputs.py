"""The rules and rewards that a grid names, loaded and put as a sweep records them: by name, and with their digests."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from hashlib import sha256
from math import isfinite
from os import PathLike, path
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from ..._scenario.catalogue import _USERS_OWN, built_in, component, split_attacks
from ..._scenario.chain import Chain
from ..._scenario.from_options import REWARD_OPTIONS, given, rewards_from
from ...rewards import Log, Rewards
from .digests import Digest, Digests, file_digest, module_digest, object_digest


class Player(NamedTuple):
    """A learner, an attack or a guard."""

    component: Any
    spec: str
    #: By column name, such as `attack.margin`. None where the scenario sets the value.
    parameters: dict[str, object]
    digests: Digests


class Arms(NamedTuple):
    """A source of rewards."""

    rewards: Rewards
    #: The options that are stored otherwise than the source would give them.
    spec: dict[str, str]
    digests: Digests


class NamedLog(NamedTuple):
    name: str
    #: Paths, a data frame, or a log that is already read.
    source: Any


class _OwnSpec(NamedTuple):
    """A spec of a user's code, such as `file.py:make:key=value`."""

    to_load: str
    stored: str
    #: To be called once it is loaded.
    digests: Callable[[], Digests]
    #: As it is stored, without the parameters.
    place: str


class Inputs:
    """Loads what a sweep names. Paths start from `folder`. A log is read once for all scenarios that read it alike."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}
        self._frames: dict[int, NamedLog] = {}
        #: The logs and users' sources, by the options that they were read with.
        self.loaded: dict[str, Arms] = {}

    def player(self, kind: str, spec: Any) -> Player:
        if kind == "attack" and (parts := _several_attacks(spec)):
            return _chained([self.player(kind, part) for part in parts])
        if isinstance(spec, str) and not is_built_in(kind, spec) and (own := self._own(spec)):
            made = component(kind, own.to_load)
            if hasattr(made, "factory"):
                made.factory.label = own.stored
            return Player(made._named(own.place), own.stored, _parameters(kind, made), own.digests())
        made = component(kind, spec)._named(None)  # An object is stored under its class's name, wherever it came from.
        return Player(made, str(made), _parameters(kind, made), _object_digests(kind, made))

    def named_log(self, log: Any) -> NamedLog:
        """Give a log its name in the results. Frames are numbered in the order in which the grid names them."""
        files = log if isinstance(log, list | tuple) else [log]
        if files and all(isinstance(file, str | PathLike) for file in files):
            paths, names = zip(*(self._locate(str(file)) for file in files), strict=True)
            return NamedLog(" + ".join(names), list(paths) if paths[1:] else paths[0])
        if not isinstance(log, Log) and not hasattr(log, "columns"):
            raise BadInput(f"log must be a path or a data frame, not a value of type {type(log).__name__}.")
        return self._frames.setdefault(id(log), NamedLog(f"frame {len(self._frames) + 1}", log))

    def arms(self, options: Mapping[str, Any]) -> Arms:
        options = given(options, REWARD_OPTIONS)
        log = options.get("log")
        if (reading := repr(options | {"log": log and log.name})) in self.loaded:
            return self.loaded[reading]
        if log:
            arms = _from_log(log, options)
        elif own := self._own(str(options.get("rewards", ""))):
            arms = Arms(rewards_from(options | {"rewards": own.to_load}), {"rewards": own.stored}, own.digests())
        else:
            return Arms(rewards_from(options), {}, {})
        self.loaded[reading] = arms
        return arms

    def _own(self, spec: str) -> _OwnSpec | None:
        if not (match := _USERS_OWN.fullmatch(spec := spec.strip())):
            return None
        place, rest = match["place"], spec.removeprefix(match["place"])
        if not place.endswith(".py"):
            return _OwnSpec(spec, spec, lambda: {place: module_digest(place)}, f"{place}:{match['name']}")
        file, name = self._locate(place)
        return _OwnSpec(f"{file}{rest}", name + rest, lambda: {name: file_digest(file)}, f"{name}:{match['name']}")

    def _locate(self, written: str) -> tuple[Path, str]:
        """Find a file's path, and its name in the results, which must mean the same on another machine."""
        file = Path(path.expanduser(written))  # noqa: PTH111 (Path's own raises on a name like ~log.csv)
        name, file = file.name if file.is_absolute() else file.as_posix(), self._folder / file
        if not path.exists(file):  # noqa: PTH110 (Path's own raises on a name that is too long)
            raise BadInput(f"There is no file {file}. A path in a sweep file starts from that file's folder.")
        if not self._paths.setdefault(name, file).samefile(file):
            raise BadInput(f"Two files would be stored under the name {name}. Give relative paths to them.")
        return file, name


def is_built_in(kind: str, spec: str) -> bool:
    return spec.partition(":")[0].strip().lower() in built_in(kind)


def log_digest(log: Any) -> Digest:
    return Digest(log.digest[:16])


@lru_cache(maxsize=16)
def timeline_digest(timeline: Any) -> Digest:
    arrays = (timeline.ages * timeline.width, timeline.counts, timeline.totals.astype("float32"))
    return Digest(sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:16])


def _from_log(log: NamedLog, options: dict[str, Any]) -> Arms:
    rewards: Rewards = log.source
    if not isinstance(rewards, Log):
        rewards = rewards_from(options | {"log": log.source})
    elif others := [name for name in options if name != "log"]:
        raise BadInput(f"A rewards.Log is already read, so {others[0]} cannot be used with it. Give that to the Log.")
    return Arms(rewards, {"log": log.name}, {log.name: log_digest(rewards)})


def _several_attacks(spec: Any) -> list[Any]:
    """The parts of a spec that chains attacks. It is empty for a single attack."""
    if isinstance(spec, str):
        return parts if len(parts := split_attacks(spec)) > 1 else []
    if isinstance(spec, list | tuple):
        return list(spec) or ["none"]
    return list(spec.parts) if isinstance(spec, Chain) else []


def _chained(attacks: list[Player]) -> Player:
    """Join attacks that apply in order. A parameter that several of them have is that of the last."""
    return Player(
        component("attack", [each.component for each in attacks]),
        " + ".join(each.spec for each in attacks),
        {name: value for each in attacks for name, value in each.parameters.items()},
        {name: digest for each in attacks for name, digest in each.digests.items()},
    )


def _object_digests(kind: str, made: Any) -> Digests:
    if type(made) in built_in(kind).values():
        return {}
    name, source = (str(made), made.factory.make) if hasattr(made, "factory") else (made.name, type(made))
    # A selection reads the names of learners and attacks in any case, and those of guards as they are stored.
    if (name if kind == "guard" else name.lower()) in built_in(kind):
        raise BadInput(f"Your own {kind} is named {name}, like a built-in, so their results would mix. Rename it.")
    return {name: object_digest(source, name)}


def _parameters(kind: str, made: Any) -> dict[str, object]:
    values = made.factory.parameters if hasattr(made, "factory") else made.parameters
    return {f"{kind}.{name}": _as_json(value) for name, value in values.items()}


def _as_json(value: object) -> object:
    return value if value is None or type(value) is int or (type(value) is float and isfinite(value)) else str(value)
