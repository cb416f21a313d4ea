"""An audit's options from the table `[audit]` of a TOML file. Its paths start from the file's folder."""

from collections.abc import Iterator, Mapping
from os import PathLike, path
from pathlib import Path
from typing import Annotated, Any

from ..._base.errors import BadInput, unknown
from ..._base.parameters import Listed, PositiveCount, checked
from ..._base.toml import read_toml
from ..._options import LogOptions, RewardOptions, ScenarioOptions
from ..._options.audit import SET_BY_THE_AUDIT, AuditOptions
from ..._scenario.catalogue import _USERS_OWN, split_attacks
from ..._scenario.from_options import LOG_OPTIONS
from ...rewards import Log

_GROUPS = (RewardOptions, LogOptions, ScenarioOptions, AuditOptions)
_NUMBERS = Annotated[tuple[float, ...], Listed]
_TYPES: dict[str, Any] = {
    **{name: each.annotation for group in _GROUPS for name, each in group.declared().items()},
    **dict.fromkeys(("learner", "baseline"), str),
    **dict.fromkeys(("log", "guards", "attack", "out"), str | list[str]),
    **{"means": _NUMBERS, "theta": _NUMBERS, "workers": PositiveCount, "progress": bool},
}
_KEYS = [name for name in _TYPES if name not in SET_BY_THE_AUDIT]
_REQUIREMENTS = ("require_budget", "require_fakes", "baseline")
_ARMS = {"means", "rewards", "theta"}
_TYPED_IN = RewardOptions.declared().keys() - {"log"}


def with_config(file: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given options, and those of the file that they leave open. Arms that are given replace the file's."""
    if file is None:
        return dict(given)
    if not isinstance(file, str | PathLike):
        raise BadInput(f"config must be the path of a TOML file, not a {type(file).__name__}.")
    given = {name: value for name, value in given.items() if value is not None}  # None leaves an option to the file.
    table, replaced = _table(file), set(given)
    for name, value in table.items():
        _check(file, name, value)
    if "log" in given:
        replaced |= _TYPED_IN
    elif given.keys() & _ARMS:
        _check_read_alike(file, table, given.get("rewards"))
        replaced |= {"log", *LOG_OPTIONS}
    paths = _Paths(Path(file))
    options = {name: paths.placed(name, value) for name, value in table.items() if name not in replaced} | dict(given)
    if not options.keys() & {"log", *_ARMS}:
        raise BadInput(f'{file} names no log. Write log = "FILE" under [audit], or give the log beside the config.')
    return options


def _table(file: Any) -> dict[str, Any]:
    document = read_toml(file, "a config file", "Give a TOML file with the table [audit].")
    for name in _strays(document):
        raise BadInput(f"In {file}, {name} stands outside the table [audit], where it would do nothing. Move it there.")
    match document:
        case {"audit": _, "tool": {"armtwist": {"audit": _}}}:
            raise BadInput(f"{file} has both [audit] and [tool.armtwist.audit]. Keep one of them.")
        case {"audit": dict(table)} | {"tool": {"armtwist": {"audit": dict(table)}}}:
            return table
    raise BadInput(f"{file} has no table [audit]. Write [audit] above its options.")


def _strays(document: Mapping[str, Any]) -> Iterator[str]:
    """The keys that seem meant for the audit, and stand elsewhere. Other tools' tables may use the same words."""
    match document:
        case {"tool": {"armtwist": dict(ours)}}:
            yield from (name for name in ours if name != "audit")
    for name, value in document.items():
        if name.replace("-", "_") in _KEYS:
            yield name
        elif name != "audit" and isinstance(value, dict):
            yield from (key for key in value if key.replace("-", "_") in _REQUIREMENTS)


def _check_read_alike(file: Any, table: Mapping[str, Any], rewards: Any) -> None:
    """A log that has been read already cannot take the file's options, and must not silently go without them."""
    for name, default in LogOptions.defaults().items() if isinstance(rewards, Log) else ():
        if table.get(name, default) != default == getattr(rewards._origin[1], name):
            raise BadInput(
                f"{file} sets {name}, but the log that was given was read without it. Pass {name} to rewards.Log, or "
                "leave the log to the config file."
            )


def _check(file: Any, name: str, value: Any) -> None:
    if name not in _KEYS:
        raise unknown(f"key in [audit] of {file}:", name, sorted(_KEYS))
    wanted, label, items = _TYPES[name], f"In {file}, {name}", value if isinstance(value, list) else [value]
    if wanted is bool:
        if not isinstance(value, bool):
            raise BadInput(f"{label} must be true or false, not {value!r}.")
        return
    # The options' own checks would read true as 1, and any value as a name.
    if name != "where" and not all(type(item) in (str, int, float) for item in items):
        raise BadInput(f"{label} cannot be {_as_written(value)}. See `armtwist audit --help` for what it takes.")
    if isinstance(read := checked(label, value, wanted), str) and isinstance(value, list):
        raise BadInput(f"{label} takes one value, not the list {read}.")


def _as_written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "a table" if isinstance(value, dict) else str(value)


class _Paths:
    def __init__(self, file: Path) -> None:
        self._file = file

    def placed(self, name: str, value: Any) -> Any:
        """The option's value, with each path in it as it is found from the working folder."""
        items = value if isinstance(value, list) else [value]
        match name:
            case "log":
                return [self._input(each) for each in items]
            case "out":
                return [self._path(each) for each in items]
            case "baseline":
                return self._input(value)
            case "guards":
                return [self._rule(each) for each in items]
            case "attack":
                return [self._rule(part) for each in items for part in split_attacks(each)] or None
            case "learner" | "rewards":
                return self._rule(value)
        return value

    def _rule(self, spec: str) -> str:
        own = _USERS_OWN.fullmatch(spec := spec.strip())
        return self._input(own["place"]) + spec[own.end("place") :] if own and own["place"].endswith(".py") else spec

    def _input(self, written: str) -> str:
        if not (written and path.exists(found := self._path(written))):  # noqa: PTH110 (Path's own raises on a long name)
            raise BadInput(
                f"{self._file} names {written!r}, but there is no file {self._path(written)}. "
                "A path in a config file starts from that file's folder."
            )
        return found

    def _path(self, written: str) -> str:
        return str(self._file.parent / path.expanduser(written))  # noqa: PTH111 (Path's own raises on ~log.csv)
