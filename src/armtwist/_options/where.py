"""The conditions of `--where`."""

import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._base.errors import BadInput

Where: TypeAlias = str | Mapping[Any, Any] | Sequence[str] | None

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_OPERATOR = re.compile(f"(?=({'|'.join(OPERATORS)}))")


class Comparison(NamedTuple):
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


class Condition(tuple[Comparison, ...]):
    """Comparisons of which one or more must hold."""

    def __str__(self) -> str:
        return " or ".join(map(str, self))


def parse_where(where: Where, columns: Collection[str] = ()) -> list[Condition]:
    """The conditions that must all hold. A mapping gives the value that each of its columns must have.

    `columns` settles what is a name and what an operator, where a name or a value has `<` or ` or ` in it.

    >>> parse_where(["day>=3", "site=a or site=b"])[0]
    (Comparison(column='day', operator='>=', value='3'),)
    """
    if isinstance(where, Mapping):
        return [Condition([Comparison(str(column), "=", str(value))]) for column, value in where.items()]
    known = {name.strip().casefold() for name in columns}
    return [_condition(str(text), known) for text in ([where] if isinstance(where, str) else where or ())]


def _condition(text: str, known: set[str]) -> Condition:
    first = _comparison(text, known)
    if not first:
        raise BadInput(
            f"Cannot use --where {text}. Write --where COL=VALUE, or compare with !=, <, <=, > or >= "
            'inside quotes, as in --where "day>=3".'
        )
    for joint in re.finditer(" or ", first.value):
        rest = first.value[joint.end() :]
        if (following := _comparison(rest, known)) and (not known or following.column.strip().casefold() in known):
            return Condition([first._replace(value=first.value[: joint.start()]), *_condition(rest, known)])
    return Condition([first])


def _comparison(text: str, known: set[str]) -> Comparison | None:
    """Split at the first operator that follows a known name, or else at the first of all."""
    splits = [Comparison(text[: sign.start()], sign[1], text[sign.end(1) :]) for sign in _OPERATOR.finditer(text)]
    return next((each for each in splits if each.column.strip().casefold() in known), splits[0] if splits else None)
