"""What a source says of its features, if its means change from round to round."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._base.errors import BadInput, unknown
from .._logs.contexts.columns import Clause, Column
from .._machine.random import Key
from .._options.where import parse_where
from .._rules import Context, Segment


@dataclass(frozen=True, eq=False)
class Contexts:
    columns: Sequence[Column]
    make: Callable[[Key], Context]
    shared: bool = False
    #: How far a learner's count of rounds is ahead after a warm start.
    clock: int = 0

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.features)

    def start(self, key: Key) -> Context:
        context = self.make(key)
        context.clock = self.clock
        return context

    def segment(self, condition: str) -> Segment:
        """From conditions as `--where` takes them, joined by ` and `. Values are those of the log, not encoded."""
        names = [column.name for column in self.columns]
        parts = re.split(rf" and (?=\s*(?:{'|'.join(map(re.escape, names))})\s*[!<>=])", condition)
        if not all(re.search("[<>=]", part) for part in parts):
            raise BadInput(f"Cannot read the segment {condition!r}. Write a condition, such as country=FR or age<30.")
        return Segment([[self._clause(*comparison) for comparison in each] for each in parse_where(parts, names)])

    def _clause(self, name: str, operator: str, value: str) -> Clause:
        before = 0
        for column in self.columns:
            if column.name == name.strip():
                clause = column.clause(operator, value.strip())
                return clause._replace(feature=before + clause.feature)
            before += len(column.features)
        raise unknown("feature", name.strip(), (column.name for column in self.columns))
