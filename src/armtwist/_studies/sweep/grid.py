"""Reads a sweep file into grids: for each option of `run`, the values that it takes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from numbers import Real
from typing import Any, TypeAlias

from ..._base.errors import BadInput, unknown
from ..._base.files import PathLike
from ..._base.toml import read_toml
from ..._scenario.catalogue import KINDS
from ..._scenario.from_options import REWARD_OPTIONS, SCENARIO_OPTIONS

#: Every combination of its values is a scenario.
Grid: TypeAlias = dict[str, Sequence[Any]]

OPTIONS = (*REWARD_OPTIONS, *SCENARIO_OPTIONS, "engine")
MAX_SCENARIOS = 250_000
#: TOML has no null, so these are switched off by the word that `run --help` shows.
_MAY_BE_NONE = ("budget", "bounds", "stop", "guard", "where", "window", "lag", "change", "available")


def read_file(path: PathLike) -> dict[str, Any]:
    return read_toml(path, "a sweep file", "Give a TOML file, or benchmark-2.")


def grids_of(document: Mapping[str, Any]) -> list[Grid]:
    """Make a grid of each block. An option outside the blocks holds for each block that does not set it."""
    shared = dict(document)
    blocks = shared.pop("grid", {})
    blocks = blocks if _is_list(blocks) else [blocks]
    if not blocks or not all(isinstance(block, Mapping) for block in blocks):
        raise BadInput("grid must be a table of options. Write [grid] above them, or [[grid]] above each block.")
    grids = [{name: _axis(name, given) for name, given in {**shared, **block}.items()} for block in blocks]
    _check_size(size_of(grids))
    return grids


def size_of(grids: Iterable[Grid]) -> int:
    """Count the combinations in these grids."""
    return sum(prod(map(len, grid.values())) for grid in grids)


def _check_size(scenarios: int) -> None:
    if scenarios > MAX_SCENARIOS:
        raise BadInput(
            f"The grid has at least {scenarios:,} scenarios, over the limit of {MAX_SCENARIOS:,}. "
            "Shorten an axis, or tie settings together in [[grid]] blocks."
        )


def _axis(name: str, given: Any) -> Sequence[Any]:
    """List the values that an option takes. Several guards or attacks that apply at once are one value."""
    _check_name(str(name))
    values = _values(name, given)
    if name in ("means", "bounds", "theta", "lag") and all(isinstance(value, Real) for value in values):
        return [values]
    if name in _MAY_BE_NONE:
        values = [None if isinstance(value, str) and value == "none" else value for value in values]
    if name not in KINDS:
        return values
    axis: list[Any] = []
    for value in values:
        if name == "guard":
            stack = [] if value is None else value if _is_list(value) else [value]
            axis += _combinations([_specs(name, guard) for guard in stack])
        elif name == "attack" and _is_list(value):
            axis += _combinations([_specs(name, part) for part in value])
        else:
            axis += _specs(name, value)
        _check_size(len(axis))
    return axis


def _check_name(name: str) -> None:
    kind, _, parameter = name.partition(".")
    if kind in KINDS and parameter:
        raise BadInput(f'Put the axis {name} beside its {kind}: {kind} = [{{ name = "...", {parameter} = [1, 2] }}].')
    if name in ("workers", "scheduler", "out", "json", "trace", "plot"):
        raise BadInput(f"{name} shapes no scenario, so it has no place in a sweep file. Remove it.")
    if name not in OPTIONS:
        raise unknown("key", name, (*OPTIONS, "grid"))


def _specs(kind: str, value: Any) -> list[Any]:
    """Expand a table such as {name = "ucb", width = [1, 2]} into a spec for each combination."""
    if not isinstance(value, Mapping):
        return [value]
    parameters = dict(value)
    if not isinstance(name := parameters.pop("name", None), str):
        raise BadInput(f'Each table under {kind} needs one name, as in {{ name = "...", key = [1, 2] }}.')
    pairs = [[f"{key}={each}" for each in _values(f"{kind}.{key}", given)] for key, given in parameters.items()]
    return [f"{name}:{','.join(chosen)}".removesuffix(":") for chosen in _combinations(pairs)]


def _values(name: str, given: Any) -> Sequence[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    values = given if _is_list(given) else [given]
    if not values:
        raise BadInput(f"{name} is an empty list, which leaves no scenario. Give it a value, or remove it.")
    _check_size(len(values))
    return values


def _combinations(axes: Sequence[Sequence[Any]]) -> Iterable[tuple[Any, ...]]:
    _check_size(prod(map(len, axes)))
    return product(*axes)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)
