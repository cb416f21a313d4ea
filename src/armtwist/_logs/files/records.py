"""JSON Lines and JSON arrays. A key inside an object is a column too, named like `properties.variant`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..._base.errors import BadInput
from ..log import clean_name
from ..table import literal
from .part import File, Part, Scratch, identifier

_RECORDS_SEARCHED_FOR_KEYS = 20_000
# Past this, an object's keys are data, such as ids, and not the names of columns.
_MAX_INNER_KEYS = 1000


def json_part(scratch: Scratch, file: File, wide: bool) -> Part:
    import duckdb

    # In a wide log every key is an arm, however late it first appears.
    limit = "" if wide else f"LIMIT {_RECORDS_SEARCHED_FOR_KEYS}"
    reader = scratch.reader("read_json_objects", [file.path], "format = 'auto'")
    try:
        sql = f"SELECT json_structure(json) AS shape, count(*) FROM (FROM {reader} {limit}) GROUP BY shape"
        found = scratch.database.execute(sql).fetchall()
    except duckdb.InvalidInputException:
        _check_lines(file.path)
        raise
    shapes = [shape for text, _ in found if isinstance(shape := json.loads(text or "null"), dict)]
    if sum(times for _, times in found) == len(shapes) == 1 and (key := _key_of_records(shapes[0])):
        copy = scratch.new_path()
        copy.write_text(json.dumps(json.loads(file.path.read_bytes())[key]), encoding="utf-8")
        return json_part(scratch, replace(file, path=copy), wide)
    if not (keys := sorted({key for shape in shapes for key in shape if key})):
        raise BadInput(f'{file.name} has no records. Write one a line, like {{"arm": "A", "reward": 1}}.')
    if len(by_case := {key.lower(): key for key in keys}) < len(keys):
        key = next(key for key in keys if by_case[key.lower()] != key)
        raise BadInput(f"The keys {key!r} and {by_case[key.lower()]!r} differ only in case. Rename one.")
    paths = [(key,) for key in keys] + ([] if wide else sorted(_inner_paths(shapes)))
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in keys)
    return Part(
        file.path,
        "read_json",
        f"format = 'auto', records = true, columns = {{{columns}}}",
        [clean_name(".".join(path)) for path in paths],
        [_cell(*path) for path in paths],
        "record {:,}".format,
        tidy=partial(_check_lines, file.path),
    )


def _key_of_records(shape: dict[str, Any]) -> str | None:
    """The key under which an API's answer, such as {"data": [...]}, holds its records."""
    keys = [key for key, inner in shape.items() if isinstance(inner, list) and isinstance(inner[0], dict)]
    return keys[0] if len(keys) == 1 and "_label_cost" not in shape else None


def _inner_paths(shapes: list[dict[str, Any]], outer: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    objects: dict[str, list[dict[str, Any]]] = {}
    for shape in shapes:
        for key, inner in shape.items():
            if key and isinstance(inner, dict):
                objects.setdefault(key, []).append(inner)
    for key, inners in objects.items():
        if len(names := {name for inner in inners for name in inner}) <= _MAX_INNER_KEYS:
            yield from ((*outer, key, name) for name in names)
            yield from _inner_paths(inners, (*outer, key))


def _cell(key: str, *inner: str) -> str:
    if not inner:
        return identifier(key)
    pointer = "".join("/" + name.replace("~", "~0").replace("/", "~1") for name in inner)
    text = identifier(key)
    return f"CASE WHEN starts_with({text}, '{{') THEN json_extract_string({text}, {literal(pointer)}) END"


def _check_lines(path: Path) -> None:
    """Name the line that made DuckDB reject a file. Its own line numbers can be off by one."""
    with path.open(encoding="utf-8") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
                return  # One document has no lines to check.
            with suppress(ValueError):
                if not line.strip() or isinstance(json.loads(line), dict):
                    continue
            raise BadInput(f"Line {number:,} is not a whole JSON object: {line.strip()[:80]!r}. Complete or remove it.")
