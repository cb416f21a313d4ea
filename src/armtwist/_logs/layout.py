"""Which shape a log has, and which column plays which part in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._base.errors import BadInput, listing, unknown
from .log import clean_name

# The options that each shape needs. A column with an option's own name stands in for the option.
SHAPES = {
    "events": ("arm", "reward"),
    "counts": ("arm", "count", "successes"),
    "summaries": ("arm", "count", "mean", "sd"),
}


@dataclass(frozen=True)
class Layout:
    shape: str
    columns: dict[str, int]
    """The position of the column for each of the shape's options, in the order of SHAPES."""


def possible_shapes(named: Mapping[str, str], wide: bool) -> list[str]:
    """The shapes that the given options leave open."""
    if wide and named:
        raise BadInput(f"--wide takes every column as an arm, so leave out {_flags(list(named))}.")
    shapes = [shape for shape, options in SHAPES.items() if set(named) <= set(options)]
    if not shapes:
        raise BadInput(f"The options {_flags(list(named))} do not go together. Give {_usage(list(SHAPES))}.")
    return shapes


def header_words(named: Mapping[str, str]) -> set[str]:
    """The column names by which the header can be told from the lines above it."""
    return {fold(named.get(option, option)) for options in SHAPES.values() for option in options}


def choose_layout(header: Sequence[str], named: Mapping[str, str], shapes: list[str]) -> Layout:
    given = {option: find_column(header, name, option) for option, name in named.items()}
    free = {fold(name) for position, name in enumerate(header) if position not in given.values()}
    fitting = [shape for shape in shapes if set(SHAPES[shape]) <= free | set(given)]
    if len(fitting) > 1:
        raise BadInput(
            f"The log's columns fit more than one shape: {' and '.join(fitting)}. Choose by giving {_usage(fitting)}."
        )
    if not fitting:
        lacking = min(([o for o in SHAPES[s] if o not in free | set(given)] for s in shapes), key=len)
        raise BadInput(
            f"The log has no column for {_flags(lacking)}. Its columns are: {listing(map(repr, header))}. "
            f"Name them with {_usage(shapes)}{'' if named else '; or --wide if each column is an arm'}."
        )
    [shape] = fitting
    columns = {o: given[o] if o in given else find_column(header, o, o) for o in SHAPES[shape]}
    for position in columns.values():
        if len(sharing := [option for option in columns if columns[option] == position]) > 1:
            raise BadInput(f"{_flags(sharing)} name the same column, {header[position]!r}. Give each its own.")
    return Layout(shape, columns)


def find_column(header: Sequence[str], name: str, option: str) -> int:
    """The position of a column: by its exact name, or failing that in any letter case."""
    found = [i for i, each in enumerate(header) if each == clean_name(name)]
    found = found or [i for i, each in enumerate(header) if fold(each) == fold(name)]
    if not found:
        raise unknown(f"--{option} column", name, filter(None, header))
    if len(found) > 1:
        raise BadInput(f"The log has {len(found)} columns named {name!r}. Rename all but the one to read.")
    return found[0]


def fold(name: str) -> str:
    return clean_name(name).casefold()


def _flags(options: list[str]) -> str:
    return " and ".join(f"--{option}" for option in options)


def _usage(shapes: list[str]) -> str:
    return "; or ".join(" ".join(f"--{option} COL" for option in SHAPES[shape]) for shape in shapes)
