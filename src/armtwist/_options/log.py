"""How to read a log."""

from collections.abc import Sequence
from typing import Annotated, Literal

from .._base.parameters import Listed, Name
from .declaration import Options, option
from .where import Where

_LOG, _CONTEXTS = "Reading a log", "Contexts from a log"
CONTEXT_OPTIONS = ("features", "label", "order", "categorical", "raw_features")


class LogOptions(Options):
    name = "a log"

    arm: Name | None = option(None, "COL", _LOG, "The column with the arm's name.")
    reward: Name | None = option(
        None, "COL", _LOG, "The reward, where a row is an event: COL, COL=VALUE or COL!=VALUE."
    )
    count: Name | None = option(None, "COL", _LOG, "The column with the number of events, where a row is an arm.")
    successes: Name | None = option(None, "COL", _LOG, "With a count: the column of successes.")
    rate: Name | None = option(None, "COL", _LOG, "With a count: the column of rates of success, like 3.2% or 0.032.")
    total: Name | None = option(None, "COL", _LOG, "With a count: the column of total amounts, such as revenue.")
    mean: Name | None = option(None, "COL", _LOG, "With a count and an sd: the column of mean rewards.")
    sd: Name | None = option(None, "COL", _LOG, "With a count and a mean: the column of standard deviations.")
    wide: bool = option(False, "", _LOG, "The log has a column for each arm.")
    where: Where = option(
        None, "COL=VALUE", _LOG, "Keep only the rows that meet this; also !=, <, <=, >, >= and or.", repeatable=True
    )
    missing: Literal["drop", "zero"] | None = option(
        None, "drop|zero", _LOG, "What to do with rows whose reward is empty.", "refuse"
    )
    lower_is_better: bool = option(False, "", _LOG, "The log holds costs, latencies or errors.")
    time: Name | None = option(None, "COL", _LOG, "The column with the time of each row.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(
        None, "dmy|mdy|ymd", _LOG, "How to read a date like 04/03/2026."
    )
    user: Name | None = option(None, "COL", _LOG, "The column that tells who each row is of.")
    id: Name | None = option(None, "COL", _LOG, "The column of event ids. Rows that repeat one count once.")
    per_user: Literal["first", "max", "mean", "sum"] | None = option(
        None, "first|max|mean|sum", _LOG, "Make one reward of all that a user has on an arm."
    )

    features: Annotated[Sequence[Name], Listed] | None = option(
        None, "COL,COL", _CONTEXTS, "The columns that a policy sees before it picks. A * stands for any text."
    )
    label: Name | None = option(
        None, "COL", _CONTEXTS, "A classification set: an arm for each label, which pays 1 where it is the row's."
    )
    order: Literal["random", "file"] = option(
        "random", "random|file", _CONTEXTS, "Draw rows at random, or play them as they stand."
    )
    categorical: Annotated[Sequence[Name], Listed] | None = option(
        None, "COL,COL", _CONTEXTS, "Features whose numbers are codes for categories."
    )
    raw_features: bool = option(False, "", _CONTEXTS, "Neither standardise numbers nor add an intercept.")

    @property
    def has_contexts(self) -> bool:
        """Whether the log is to be played row by row."""
        return any(getattr(self, name) != self.defaults()[name] for name in CONTEXT_OPTIONS)
