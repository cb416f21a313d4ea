"""How a column becomes features, and a condition on the column becomes one on them."""

from dataclasses import dataclass
from math import inf, isfinite, nextafter
from typing import Any, NamedTuple, TypeAlias

from ..._base.errors import BadInput, unknown
from ..._base.wording import number

#: A linear learner holds a matrix of features by features for each model.
MAX_FEATURES = 500


class Clause(NamedTuple):
    """One of a column's features lies from `low` to `high`, or with `negated` does not."""

    feature: int
    low: float
    high: float
    negated: bool


@dataclass(frozen=True)
class Number:
    """One feature: (value - center) / spread."""

    name: str
    center: float = 0.0
    spread: float = 1.0
    least: float = -inf
    most: float = inf

    @property
    def features(self) -> list[str]:
        return [self.name]

    def encode(self, value: Any) -> Any:
        return (value - self.center) / self.spread

    def clause(self, operator: str, written: str) -> Clause:
        try:
            value = float(written)
        except ValueError:
            value = inf
        if not isfinite(value):
            raise BadInput(f"The feature {self.name!r} holds numbers, so it cannot be compared with {written!r}.")
        cut = self.encode(value)
        low = {">": nextafter(cut, inf), "<": -inf, "<=": -inf}.get(operator, cut)
        high = {"<": nextafter(cut, -inf), ">": inf, ">=": inf}.get(operator, cut)
        if operator != "!=" and (low > self.encode(self.most) or high < self.encode(self.least)):
            raise BadInput(
                f"No row has {self.name}{operator}{written}: its values run from {number(self.least)} "
                f"to {number(self.most)}. Choose another segment."
            )
        return Clause(0, low, high, operator == "!=")


@dataclass(frozen=True)
class Category:
    """A feature for each level, of which a row's own is 1 and the rest 0."""

    name: str
    levels: tuple[str, ...]

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels]

    def clause(self, operator: str, written: str) -> Clause:
        if operator not in ("=", "!="):
            raise BadInput(f"The feature {self.name!r} holds categories, which have no order. Compare with = or !=.")
        if written not in self.levels:
            raise unknown(f"value of {self.name}", written, self.levels)
        return Clause(self.levels.index(written), 1.0, 1.0, operator == "!=")


Column: TypeAlias = Number | Category
