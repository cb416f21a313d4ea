"""Finds the shape of a log and the column for each of its options, and writes options for messages to suggest."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .._base.errors import BadInput, listing, unknown
from .._base.wording import shell_word
from .._options.log import LogOptions
from .log import clean_name
from .numbers import is_number

# The options that each shape needs. A column with an option's own name stands in for the option.
SHAPES = {
    "events": ("arm", "reward"),
    "counts": ("arm", "count", "successes"),
    "summaries": ("arm", "count", "mean", "sd"),
    "rates": ("arm", "count", "rate"),
    "totals": ("arm", "count", "total"),
}
# Columns that stand in for an option only where no shape fits without them.
_STAND_INS = {"reward": ("click", "clicked"), "arm": ("sheet", "file")}
# The same, where those do not help either. Of these, a log must have only one for each option.
_USUAL_COUNTS = {
    "arm": ("variant", "variation"),
    "count": ("visits", "visitors", "impressions", "sessions", "users", "views", "pageviews", "exposures", "trials"),
    "successes": ("conversions", "clicks", "purchases", "orders", "signups"),
}
# Rewards of 0 or 1, if nothing else fits. Beside counts they are successes or rates.
_OUTCOMES = ("converted", "conversion")
# Words in the name of a column that may hold the arms.
_ARMS = {
    *("arm", "variant", "variation", "treatment", "group", "bucket", "condition"),
    *("action", "model", "version", "item"),
}
# Words in the name of a column beside a count, by the option that reads it.
_FIGURES = {
    "rate": {"rate", "ctr", "cvr", "percent", "percentage", "pct"},
    "mean": {"mean", "average", "avg", "per", "cpc", "cpa", "aov", "arpu"},
    "total": {"spend", "spent", "cost", "revenue", "amount", "profit", "usd", "eur", "price"},
}
# The usual names of the columns that --time, --user and --id would name, the likeliest first.
_USUAL_NAMES = {
    "time": (
        "time|timestamp|ts|datetime",
        "(event|request|created|received|sent|occurred|logged|exposure|impression)(at|time|timestamp|ts)|created",
        r"\w*timestamp\w*|(date)?timeutc|date|day|hour|eventdate|dt",
    ),
    "user": (
        "user(id|name)?|uid",
        "(visitor|customer|client|account|member)(id)?|(anonymous|distinct|userpseudo|device)id",
        "(person|player|subscriber|recipient|shopper|viewer|cookie|browser)id",
        "(user|visitor|customer)(hash|key|token|uuid)|(user|customer|hashed)?email(address|hash)?|cookie",
        "sessionid",
    ),
    "id": (
        "(event|insert|message|row|record)(id|uuid)",
        "(impression|transaction|request)(id|uuid)|uuid",
        "orderid",
        "id",
    ),
}


@dataclass(frozen=True)
class Schema:
    """A log's shape, and the column that serves each of its options."""

    shape: str
    #: The position of the column for each of the shape's options, in the order of SHAPES.
    columns: dict[str, int]
    #: The options whose column was found by another name than theirs.
    stand_ins: tuple[str, ...] = ()


def named_columns(options: LogOptions) -> dict[str, str]:
    """The column that each of the shapes' options names, if they go together."""
    named = {role: name for roles in SHAPES.values() for role in roles if (name := getattr(options, role)) is not None}
    if options.wide and named:
        raise BadInput(f"--wide takes every column as an arm, so leave out {_flags(list(named))}.")
    if not _possible_shapes(named):
        raise BadInput(f"The options {_flags(list(named))} do not go together. Give {_usage(list(SHAPES))}.")
    return named


def header_words(named: Mapping[str, str]) -> set[str]:
    """The column names by which the header can be told from the lines above it."""
    roles = {role for shape in _possible_shapes(named) for role in SHAPES[shape]}
    names = [named.get(role, role) for role in roles]
    names += [] if "reward" in named else [*_STAND_INS["reward"], *_OUTCOMES]
    names += [name for role in roles - set(named) for name in _USUAL_COUNTS.get(role, ())]
    return {fold(each) for name in names for each in (name, name.partition("=")[0])}


def choose_schema(header: Sequence[str], named: Mapping[str, str], added: Collection[str] = ()) -> Schema:
    """Choose the one shape that the header and the named columns fit.

    `added` has the columns that no cell of the file holds. Only those may stand in for the arm.
    """
    shapes = _possible_shapes(named)
    given = {option: find_column(header, name, option) for option, name in named.items()}
    free = {fold(name) for position, name in enumerate(header) if position not in given.values()}
    own = {option: option for shape in shapes for option in SHAPES[shape] if option in free and option not in given}
    others = {
        option: found[0]
        for option, names in _STAND_INS.items()
        if (found := [name for name in names if name in free and (option != "arm" or name in added)])
    }
    usual = {option: found for option, names in _USUAL_COUNTS.items() if (found := [n for n in names if n in free])}
    if "arm" in usual:  # Files and sheets are the arms only if no column is.
        others.pop("arm", None)
    guessed = {option: found[0] for option, found in usual.items()} | others | own
    outcome = next(({"reward": name} for name in _OUTCOMES if name in free), {})
    for names in (own, others | own, guessed, outcome | guessed):
        if fitting := [shape for shape in shapes if set(SHAPES[shape]) <= {*names, *given}]:
            break
    for derived in ("totals", "rates"):  # Reports give these beside the figures that they come from.
        if len(fitting) > 1 and derived in fitting:
            fitting.remove(derived)
    if len(fitting) > 1:
        raise BadInput(
            f"The log's columns fit more than one shape: {' and '.join(fitting)}. Choose by giving {_usage(fitting)}."
        )
    if not fitting:
        lacking = min(([o for o in SHAPES[s] if o not in {*names, *given}] for s in shapes), key=len)
        rate = " If the mean is a rate of successes, give --rate in place of --mean." * (lacking == ["sd"])
        raise BadInput(
            f"The log has no column for {_flags(lacking)}. Its columns are: {listing(map(repr, header))}. "
            f"Name them with {_usage(shapes)}{'' if named else '; or --wide if each column is an arm'}.{rate}"
            f"{_no_header(header)}"
        )
    [shape] = fitting
    for option in SHAPES[shape]:
        if option not in {*given, *own} and len(found := usual.get(option, [])) > 1:
            hints = (option_hint(option, header[find_column(header, name, option)]) for name in found)
            raise BadInput(f"Several columns could serve for --{option}. Choose one: {' or '.join(hints)}.")
    columns = {o: given[o] if o in given else find_column(header, names[o], o) for o in SHAPES[shape]}
    for position in columns.values():
        if len(sharing := [option for option in columns if columns[option] == position]) > 1:
            raise BadInput(f"{_flags(sharing)} name the same column, {header[position]!r}. Give each its own.")
    return Schema(shape, columns, tuple(option for option in columns if option not in {*given, *own}))


def find_column(header: Sequence[str], name: str, option: str) -> int:
    """The position of a column: by its exact name, or failing that in any letter case."""
    found = [i for i, each in enumerate(header) if each == clean_name(name)]
    found = found or [i for i, each in enumerate(header) if fold(each) == fold(name)]
    if not found:
        raise BadInput(f"{unknown(f'--{option} column', name, filter(None, header))}{_no_header(header)}")
    if len(found) > 1:
        raise BadInput(f"The log has {len(found)} columns named {name!r}. Rename all but the one to read.")
    return found[0]


def matching(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names that match these patterns, in which `*` stands for any text unless a column has that very name.

    A pattern with no match is passed on as it is.
    """
    chosen: list[str] = []
    for each in map(str.strip, wanted):
        pattern = each.replace("[", "[[]")
        found = [name for name in names if fnmatchcase(name, pattern)] if "*" in each and each not in names else []
        chosen += found or [each]
    return list(dict.fromkeys(chosen))


def column_for(header: Sequence[str], options: LogOptions, option: str, taken: Collection[int]) -> int | None:
    """The column that --time, --user or --id names, or else one that is named as if it should."""
    name = getattr(options, option)
    return usual_column(header, option, taken) if name is None else find_column(header, name, option)


def usual_column(header: Sequence[str], option: str, taken: Collection[int]) -> int | None:
    """The column whose name suggests it for --time, --user or --id."""
    names = {i: re.sub(r"[\W_]", "", fold(name).rpartition(".")[2]) for i, name in enumerate(header) if i not in taken}
    return next((i for usual in _USUAL_NAMES[option] for i, name in names.items() if re.fullmatch(usual, name)), None)


def sounds_like_count(name: str) -> bool:
    """Whether a column is named like a number of trials."""
    words = words_in(name)
    return bool(words & {*_USUAL_COUNTS["count"], "requests", "calls", "sends", "sent", "count"}) or words == {"n"}


def sounds_like_arm(name: str) -> bool:
    """Whether a column is named like what a test or a bandit chooses."""
    return bool(words_in(name) & _ARMS)


def option_by_name(name: str) -> str | None:
    """`rate`, `mean` or `total`, if a column is named like a rate of successes, an average or a sum of money."""
    words = words_in(name)
    return "rate" if "%" in name else next((option for option, usual in _FIGURES.items() if words & usual), None)


def figure_hint(option: str, name: str) -> str:
    """The option that reads a column beside --count, with what else that takes."""
    return option_hint(option, name) + " and a column for --sd" * (option == "mean")


def words_in(name: str) -> set[str]:
    """The words of a column's name, such as `costUSD` or `latency_ms`."""
    return set(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def fold(name: str) -> str:
    """A name as it is compared: cleaned, and in lower case."""
    return clean_name(name).casefold()


def _possible_shapes(named: Mapping[str, str]) -> list[str]:
    return [shape for shape, options in SHAPES.items() if set(named) <= set(options)]


def _no_header(header: Sequence[str]) -> str:
    if not any(is_number(name) and re.search(r"\d", name) for name in header):
        return ""
    return " The file seems to have no header: add a first line that names its columns, such as arm,reward."


def _flags(options: list[str]) -> str:
    return " and ".join(f"--{option}" for option in options)


def _usage(shapes: list[str]) -> str:
    return "; or ".join(" ".join(f"--{option} COL" for option in SHAPES[shape]) for shape in shapes)


def option_hint(name: str, value: str) -> str:
    """An option with its value, ready to paste into a shell."""
    return f"--{name} {shell_word(value)}"


def where_hint(condition: str) -> str:
    return option_hint("where", condition)
