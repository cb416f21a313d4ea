"""Learners, attacks and guards as a sweep records them, with a digest of any source that a user wrote."""

from math import isfinite
from typing import Any, NamedTuple

from ...._base.errors import BadInput
from ...._scenario.catalogue import _USERS_OWN, built_in, component, split_attacks
from ...._scenario.chain import Chain
from .places import Places
from .sources import object_digest


class Player(NamedTuple):
    component: Any
    spec: str
    #: By column name, such as `attack.margin`. None where the scenario sets the value.
    parameters: dict[str, Any]
    #: For a user's own: the file, module or name that it comes from, and the digest of that source.
    digests: dict[str, str]


def player(kind: str, spec: Any, places: Places) -> Player:
    if kind == "attack" and _is_several(spec):
        return _in_order([player(kind, part, places) for part in _attacks_in(spec)])
    is_named = isinstance(spec, str) and spec.partition(":")[0].strip().lower() not in built_in(kind)
    if is_named and _USERS_OWN.fullmatch(spec.strip()):
        own = places.own(spec.strip())
        made = component(kind, own.to_load)
        if hasattr(made, "factory"):
            made.factory.label = own.stored
        return Player(made, own.stored, _parameters(kind, made), own.digests())
    made = component(kind, spec)
    return Player(made, str(made), _parameters(kind, made), _digests_of(kind, made))


def _is_several(spec: Any) -> bool:
    return len(split_attacks(spec)) > 1 if isinstance(spec, str) else isinstance(spec, Chain | list | tuple)


def _attacks_in(spec: Any) -> list[Any]:
    return split_attacks(spec) if isinstance(spec, str) else list(getattr(spec, "parts", spec)) or ["none"]


def _in_order(attacks: list[Player]) -> Player:
    """A parameter that several of them have is that of the last."""
    return Player(
        component("attack", [each.component for each in attacks]),
        " + ".join(each.spec for each in attacks),
        {name: value for each in attacks for name, value in each.parameters.items()},
        {name: digest for each in attacks for name, digest in each.digests.items()},
    )


def _digests_of(kind: str, made: Any) -> dict[str, str]:
    if type(made) in built_in(kind).values():
        return {}
    name, source = (str(made), made.factory.make) if hasattr(made, "factory") else (made.name, type(made))
    if name.lower() in built_in(kind):
        raise BadInput(f"Your own {kind} is named {name}, like a built-in, so their results would mix. Rename it.")
    return {name: object_digest(source, name)}


def _parameters(kind: str, made: Any) -> dict[str, Any]:
    values = made.factory.parameters if hasattr(made, "factory") else made.parameters
    return {f"{kind}.{name}": _as_json(value) for name, value in values.items()}


def _as_json(value: object) -> object:
    return value if value is None or type(value) is int or (type(value) is float and isfinite(value)) else str(value)
