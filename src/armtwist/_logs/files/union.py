"""Several files or sheets as one table, their columns matched by name."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from ..._base.errors import BadInput, listing
from ..layout import fold
from ..table import Table, literal, numbered
from .part import Part, Scratch

Key = tuple[str, int]
"""A column's name, and how many columns before it have that name too."""


def fitting(parts: Sequence[Part], header_words: set[str]) -> tuple[list[Part], list[str]]:
    """The parts that have the columns wanted, and notes on the rest, such as a sheet of remarks."""
    if not parts:
        raise BadInput("The log's files are empty. Export it again.")
    wanted = [header_words & set(map(fold, [*part.header, *part.labels])) for part in parts]
    if not any(wanted):
        wanted = [set(map(fold, part.header)) for part in parts]
    fullest = max(wanted, key=len)
    shared = {word for word in fullest if 2 * sum(word in each for each in wanted) > len(parts)}
    kept, notes = [], []
    for part, words in zip(parts, wanted, strict=True):
        lacking = listing(map(repr, sorted(fullest - words)))
        if lacking and part.named and (header_words or not words):
            raise BadInput(f"{part.name} has no column {lacking}, as other files do. Rename its columns, or omit it.")
        if lacking and not part.named and (header_words or not words & shared):
            notes.append(f"Skipped {part.name}, which has no column {lacking}.")
        else:
            kept.append(part)
    return kept, notes


def united(scratch: Scratch, parts: Sequence[Part], notes: Sequence[str]) -> Table:
    names: dict[Key, str] = {}
    for part in parts:
        for key, name in zip(_keys(part), part.header, strict=True):
            names.setdefault(key, name)
    labels = list(dict.fromkeys(key for part in parts for key in part.labels if (fold(key), 0) not in names))
    runs = [list(run) for _, run in groupby(parts, lambda part: (part.options, _keys(part), part.cells, part.types))]
    selects = [_select(scratch, run, list(names), labels, as_text=len(runs) > 1) for run in runs]
    differ = any(part.warnings != parts[0].warnings for part in parts)
    warnings = (f"In {part.name}: {note}" if differ else note for part in parts for note in part.warnings)
    return Table(
        scratch.database,
        [*names.values(), *labels],
        f"({' UNION ALL '.join(selects)})",
        partial(_place, scratch, parts),
        untidy=any(part.untidy for part in parts),
        semicolons=any(part.semicolons for part in parts),
        warnings=list(dict.fromkeys([*notes, *warnings])),
        added=len(labels),
        format=parts[0].format,
    )


def _keys(part: Part) -> list[Key]:
    seen: Counter[str] = Counter()
    keys = []
    for name in map(fold, part.header):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _select(scratch: Scratch, run: Sequence[Part], keys: Sequence[Key], labels: Sequence[str], as_text: bool) -> str:
    """The rows of neighbouring parts that are laid out alike, which DuckDB reads in one go."""
    own = dict(zip(_keys(run[0]), run[0].cells, strict=True))

    def label(name: str) -> str:
        values = [{fold(key): value for key, value in part.labels.items()}.get(fold(name), "") for part in run]
        return (
            literal(values[0]) if len(set(values)) == 1 else f"[{', '.join(map(literal, values))}][file_index::INT + 1]"
        )

    cells = [own.get(key) or label(key[0]) for key in keys] + list(map(label, labels))
    cells = [f"({cell})::VARCHAR" for cell in cells] if as_text else cells
    return f"SELECT {numbered(cells)} FROM {scratch.reader(run[0].function, [p.path for p in run], run[0].options)}"


def _place(scratch: Scratch, parts: Sequence[Part], row: int) -> str:
    for part in parts:
        if part is not parts[-1]:
            rows = scratch.reader(part.function, [part.path], part.options)
            [(size,)] = scratch.database.execute(f"SELECT count(*) FROM {rows}").fetchall()
            if row > size:
                row -= size
                continue
        break
    return f"{part.place(row)} of {part.name}" if part.name else part.place(row)
