"""A log together with the rows that it was read from, for as long as its database is open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .._options.log import LogOptions
from .cells import placeholder_sql
from .log import Log
from .numbers import known_numbers_sql
from .schema import Schema, column_for
from .table import SqlTable, as_text


@dataclass(frozen=True)
class Reading:
    #: Without the rows that --where leaves out, or rows of totals.
    table: SqlTable
    #: For a wide log, it has a column for each arm.
    schema: Schema
    options: LogOptions
    #: In the log's own units.
    log: Log
    #: By column, the value of each cell that DuckDB might not read as a number.
    values: Mapping[int, Mapping[str, float]]
    #: The arm's name for each way in which the rows write it.
    spellings: Mapping[str, str] = field(default_factory=dict)
    #: What took a pass over the rows, and several checks need.
    known: dict[str, Any] = field(default_factory=dict)

    def with_warnings(self, *notes: str) -> Self:
        return replace(self, log=replace(self.log, warnings=(*self.log.warnings, *notes)))

    def with_doubts(self, *doubts: str) -> Self:
        return replace(self, log=replace(self.log, doubts=(*self.log.doubts, *doubts)))

    def unsettled_by(self, *reasons: str) -> Self:
        """With reasons to name no best arm, which are warnings and doubts too."""
        doubted = self.with_warnings(*reasons).with_doubts(*reasons)
        return replace(doubted, log=replace(doubted.log, is_unsettled=self.log.is_unsettled or bool(reasons)))

    @property
    def in_rewards(self) -> Log:
        """The log with costs turned into rewards, so that more is better."""
        return self.log.flipped() if self.options.lower_is_better else self.log

    @property
    def has_several_rows_an_arm(self) -> bool:
        """Whether there are more rows than arms."""
        return bool(self.table.query(f"SELECT 1 FROM {self.table.rows} LIMIT 1 OFFSET {len(self.log.names)}"))

    def column_for(self, option: str) -> int | None:
        """The column that --time, --user or --id names, or else one that is named as if it should."""
        return column_for(self.table.header, self.options, option, self.schema.columns.values())

    @property
    def user_column(self) -> int | None:
        """The column of users, where a row is one user's event."""
        return self.column_for("user") if self.log.has_events else None

    def number(self, column: int) -> str:
        """SQL for the number in a column that was read. It is NULL for an empty cell, unless that counts as 0."""
        number = known_numbers_sql(self.table, column, self.values.get(column, {}))
        if not self.log.has_events:
            number = f"nullif({number}, 'NaN'::DOUBLE)"
        return f"coalesce({number}, 0)" if self.options.missing == "zero" else number

    def arm_number(self, arm: str) -> str:
        """SQL for the position in `log.names` of the arm that some SQL text names. NULL if it is none of them."""
        positions = {name: arm for arm, name in enumerate(self.log.names)}
        known = {text: positions[name] for text, name in self.spellings.items() if name in positions}
        return f"{self.table.lookup(arm, known)}::INT"

    def records(self, rows: str, *others: str) -> str:
        """SQL for what these rows hold, whatever the shape: so many rewards (`size`) of an `arm`, with a `mean`."""
        columns = self.schema.columns
        if self.schema.shape == "wide":
            arms, means = ", ".join(f"'{i}'" for i in columns.values()), ", ".join(map(self.number, columns.values()))
            cells = f"unnest([{arms}]) AS arm, 1 AS size, unnest([{means}]) AS mean"
            rows = f"(FROM {rows} WHERE {self.table.not_blank})"
        else:
            *_, (option, last) = (each for each in columns.items() if each[0] != "sd")
            size = self.number(columns["count"]) if "count" in columns else "1"
            mean = f"{self.number(last)} / nullif(size, 0)" if option in ("successes", "total") else self.number(last)
            cells = f"{as_text(columns['arm'])} AS arm, {size} AS size, {mean} AS mean"
        return f"(FROM (SELECT {', '.join([cells, *others])} FROM {rows}) WHERE mean IS NOT NULL AND size > 0)"


def user_sql(column: int, *also: str) -> str:
    """SQL for who a row is of, or NULL if it does not say, or says so by one of these other words."""
    text = as_text(column)
    return f"CASE WHEN NOT {placeholder_sql(text, 'nan', *also)} THEN trim({text}) END"


def hashed_user_sql(table: SqlTable, column: int, *also: str) -> str:
    """SQL for a hash that tells users apart as `user_sql` does, and is quicker. No user has the hash of NULL."""
    cell, kind = f"c{column}", table.type_of(column)
    if kind.endswith(("INT", "INTEGER", "UUID")):
        numbers = [each for each in also if each.lstrip("-").isdigit() and kind != "UUID"]
        return f"hash(CASE WHEN {cell} NOT IN ({', '.join(numbers)}) THEN {cell} END)" if numbers else f"hash({cell})"
    text = f"{cell}::VARCHAR"
    plain = [f"strlen({text}) > 4", f"NOT contains({text}, ' ')", *(f"{text} <> '{w}'" for w in also if len(w) > 4)]
    return f"CASE WHEN {' AND '.join(plain)} THEN hash({text}) ELSE hash({user_sql(column, *also)}) END"
