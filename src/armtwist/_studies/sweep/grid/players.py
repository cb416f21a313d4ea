"""Learners, attacks and guards as a sweep records them, with a digest of any source that a user wrote."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from math import isfinite
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from ...._base.errors import BadInput
from ...._scenario.catalogue import _USERS_OWN, built_in, component


class Player(NamedTuple):
    component: Any
    spec: str
    #: By column name, such as `attack.margin`. None where the scenario sets the value.
    parameters: dict[str, Any]
    #: For a user's own: the file or module that it comes from, and the digest of that source.
    digests: dict[str, str]


def player(kind: str, spec: Any, locate: Callable[[str], tuple[Path, str]]) -> Player:
    """`locate` gives the path of a file, and the name by which the results know it."""
    if isinstance(spec, str):
        is_built_in = spec.partition(":")[0].strip().lower() in built_in(kind)
        if not is_built_in and (own := _USERS_OWN.fullmatch(spec.strip())):
            return _users_own(kind, own["place"], own[0].removeprefix(own["place"]), locate)
    elif type(spec) not in built_in(kind).values():
        raise BadInput(
            f"{spec!r} is no built-in {kind}. A sweep records the source of your own, "
            'so put it in a file and name it as text: "path/file.py:make".'
        )
    made = component(kind, spec)
    return Player(made, str(made), _parameters(kind, made), {})


def _users_own(kind: str, place: str, rest: str, locate: Callable[[str], tuple[Path, str]]) -> Player:
    if place.endswith(".py"):
        path, place = locate(place)
        made = component(kind, f"{path}{rest}")
        sources = [path.read_bytes(), *_neighbours_imported_by(path, path.stat().st_mtime_ns)]
    else:
        made = component(kind, f"{place}{rest}")
        sources = [_source_of(place)]
    if hasattr(made, "factory"):
        made.factory.label = place + rest
    digest = sha256(b"\0".join(sources).replace(b"\r\n", b"\n")).hexdigest()[:16]
    return Player(made, place + rest, _parameters(kind, made), {place: digest})


@cache
def _neighbours_imported_by(path: Path, modified: int) -> list[bytes]:
    """Their source is part of the rule, so it is digested, and it travels to the workers too."""
    finder = ModuleFinder([str(path.resolve().parent)])
    try:
        finder.run_script(str(path))
    except (SyntaxError, ImportError, AttributeError) as error:
        raise BadInput(f"Cannot follow the imports of {path}: {error}. Fix the file that it imports.") from error
    sources = []
    for name, found in sorted(finder.modules.items()):
        file = vars(found)["__file__"] or ""
        if name != "__main__" and name.partition(".")[0] != "armtwist" and file.endswith(".py"):
            loaded = getattr(sys.modules.get(name), "__file__", None) == file
            sources.append(_source_of(name) if loaded else Path(file).read_bytes())
            if loaded:
                cloudpickle.register_pickle_by_value(sys.modules[name])
    return sources


def _source_of(name: str) -> bytes:
    module = sys.modules[name]
    file = getattr(module, "__file__", None)
    if not file or not Path(file).is_file():
        raise BadInput(f"The module {name} has no file, so its source cannot be recorded. Move the rule to one.")
    return _as_first_read(file, id(module.__spec__))


@cache
def _as_first_read(file: str, import_id: int) -> bytes:
    """Python goes on running what it imported, whatever happens to the file, until it imports it again."""
    return Path(file).read_bytes()


def _parameters(kind: str, made: Any) -> dict[str, Any]:
    values = made.factory.parameters if hasattr(made, "factory") else made.parameters
    return {f"{kind}.{name}": _as_json(value) for name, value in values.items()}


def _as_json(value: object) -> object:
    return value if value is None or type(value) is int or (type(value) is float and isfinite(value)) else str(value)
