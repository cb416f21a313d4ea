"""Makes a column of each field inside a cell of JSON, named like `properties.variant`.

A list of keys and values, such as Google Analytics exports, and an array of objects that each hold other features,
such as Personalizer logs, are read as one object.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from ..limits import MAX_COLUMNS, MAX_FEATURES, RECORDS_SEARCHED_FOR_KEYS, ROWS_PROBED
from ..log import clean_name
from ..schema import fold
from ..table import SqlTable, as_text, literal

# Past this, an object's keys are data, such as ids, and not the names of columns.
_MAX_KEYS = 1000
_DEEPEST = 12
_OPENS = r"^\s*[{\[]"
# The entries of a list of keys and values. A value may be an object with a slot for each type, of which one is filled.
_ENTRIES = [{"key", "value"}, {"name", "value"}, {"Key", "Value"}, {"Name", "Value"}]
_SLOTS = [kind + end for kind in ("string", "int", "double", "float", "bool") for end in ("_value", "Value")]


class Field(NamedTuple):
    name: str
    #: SQL for some JSON, and the path to the field within it.
    json: str
    path: str = "$"
    #: Whether the path runs through every element of an array.
    searches: bool = False

    @property
    def sql(self) -> str:
        """SQL for the field as text. It is NULL where the JSON is broken, and a list if several elements have it."""
        if self.path == "$":
            return self.json
        found = f"try(json_extract_string({self.json}, {literal(self.path)}))"
        return f"CASE WHEN len({found}) > 1 THEN {found}::VARCHAR ELSE {found}[1] END" if self.searches else found

    def at(self, key: str | int) -> "Field":
        step = f"[{key}]" if isinstance(key, int) else '."' + re.sub(r'(["\\])', r"\\\1", key) + '"'
        return self._replace(name=f"{self.name}.{key}", path=self.path + step)


def with_inner_columns(table: SqlTable, wanted: Collection[str]) -> SqlTable:
    """Add the fields that the first rows hold, and those `wanted` by name wherever they first appear."""
    header, known = table.header, set(map(fold, table.header))
    lacking = [name for name in map(fold, wanted) if name not in known]
    first = f"(FROM {table.source} LIMIT {ROWS_PROBED})"
    [opens] = table.query(f"SELECT bool_or(regexp_matches(COLUMNS(*)::VARCHAR, {literal(_OPENS)})) FROM {first}")
    fields: dict[str, Field] = {}
    outer = []
    for column, name in enumerate(header):
        inside = [each for each in lacking if each.startswith(f"{fold(name)}.") and "*" not in each]
        if name and (opens[column] or inside):
            fields |= {clean_name(each.name): each for each in _of_column(table, column, inside)}
            outer.append(name)
    new = dict(islice(((name, each) for name, each in fields.items() if name not in header), MAX_COLUMNS - len(header)))
    names = [*header, *new]
    parents = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)} & {*outer, *new}
    cells = "".join(f", {each.sql} AS c{column}" for column, each in enumerate(new.values(), len(header)))
    return replace(
        table,
        header=names,
        source=f"(SELECT *{cells} FROM {table.source})" if new else table.source,
        added=table.added + len(new),
        containers=frozenset(parents),
    )


def _of_column(table: SqlTable, column: int, wanted: list[str]) -> list[Field]:
    cell = as_text(column)

    def fields(rows: str) -> list[Field]:
        texts = table.query(f"SELECT DISTINCT {cell} FROM ({rows} LIMIT {RECORDS_SEARCHED_FOR_KEYS})")
        return list(_inside(Field(table.header[column], cell), [text for (text,) in texts], _DEEPEST))

    found = fields(f"FROM {table.source}")
    for name in sorted(set(wanted) - {fold(each.name) for each in found}):
        found += fields(f"FROM {table.source} WHERE contains(lower({cell}), {literal(name.rpartition('.')[2])})")
    return found


def _inside(field: Field, values: list[Any], depth: int) -> Iterator[Field]:
    """The fields at any depth within one, given some of its values."""
    if not any(isinstance(each, dict | list) for each in values):
        field, values = Field(field.name, field.sql), list(_parsed(values))
    for inner, held in _children(field, values) if depth and values else ():
        yield inner
        yield from _inside(inner, held, depth - 1)


def _parsed(values: list[Any]) -> Iterator[Any]:
    for text in values:
        if isinstance(text, str) and text.lstrip().startswith(("{", "[")):
            try:
                yield json.loads(text)
            except (ValueError, RecursionError):
                continue


def _children(field: Field, values: list[Any]) -> Iterable[tuple[Field, list[Any]]]:
    """The fields just inside one, each with its values."""
    if objects := [each for each in values if isinstance(each, dict)]:
        return [(field.at(key), held) for key, held in _by_key(chain.from_iterable(map(dict.items, objects)))]
    arrays = [each for each in values if isinstance(each, list) and each]
    elements = list(chain.from_iterable(arrays))
    if not elements:
        return []
    if all(type(each) in (int, float) for each in elements):
        length, *others = set(map(len, arrays))
        return [] if others or length > MAX_FEATURES else [(field.at(place), []) for place in range(length)]
    if not all(isinstance(each, dict) for each in elements):
        return []
    keys = set(chain.from_iterable(elements))
    if keys in _ENTRIES:
        return _entries(field, elements, *sorted(keys))
    if any(len(paths := list(chain.from_iterable(map(_leaves, each)))) > len(set(paths)) for each in arrays):
        return []  # These are records, such as the items of an order.
    return _children(field._replace(path=f"{field.path}[*]", searches=True), elements)


def _entries(field: Field, entries: list[dict[str, Any]], key: str, value: str) -> Iterator[tuple[Field, list[Any]]]:
    listed = f"try(json_extract({field.sql}, '$[*]'))"
    for name, held in _by_key((each.get(key), each.get(value)) for each in entries):
        entry = f"list_filter({listed}, lambda entry: json_extract_string(entry, '/{key}') = {literal(name)})[1]"
        if any(isinstance(each, dict) and each.keys() & _SLOTS for each in held):
            slots = ", ".join(f"'/{value}/{slot}'" for slot in _SLOTS)
            yield Field(f"{field.name}.{name}", f"list_any_value(json_extract_string({entry}, [{slots}]))"), []
        else:
            yield Field(f"{field.name}.{name}", entry, f"$.{value}"), held


def _by_key(pairs: Iterable[tuple[Any, Any]]) -> list[tuple[str, list[Any]]]:
    values = defaultdict(list)
    for key, value in pairs:
        if key and isinstance(key, str):
            values[key].append(value)
    return sorted(values.items()) if len(values) <= _MAX_KEYS else []


def _leaves(value: Any, path: tuple[str, ...] = ()) -> list[tuple[str, ...]]:
    if not isinstance(value, dict):
        return [path]
    return [leaf for key, inner in value.items() for leaf in _leaves(inner, (*path, key))]
