"""The parts of an attack that can be left out, so that a search ends with one that is short to tell."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeAlias

from ...attacks import Attack, Plan
from ...attacks._plan import KINDS, Order, orders_in, written

#: The name of a parameter, or that with one of its orders.
Part: TypeAlias = str | tuple[str, Order]


def parameters_set(attack: Attack) -> list[str]:
    return [name for name, default in attack.defaults().items() if getattr(attack, name) != default]


def parts_of(attack: Attack) -> list[Part]:
    """The parameters that are not at their defaults. A plan's orders count one by one."""
    if not isinstance(attack, Plan):
        # A pace that is needless at this level may be needed at the higher ones that an audit goes on to.
        return [name for name in parameters_set(attack) if name != "per_batch"]
    orders = [(kind, order) for kind in KINDS for order in orders_in(getattr(attack, kind))]
    return [*(name for name in parameters_set(attack) if name not in KINDS), *orders]


def without(attack: Attack, parts: Collection[Part]) -> Attack:
    values: dict[str, Any] = {part: attack.defaults()[part] for part in parts if isinstance(part, str)}
    for kind in KINDS if isinstance(attack, Plan) else ():
        values[kind] = written([order for order in orders_in(getattr(attack, kind)) if (kind, order) not in parts])
    return replace(attack, **values)
