"""Vowpal Wabbit's logs, as text and as DSJSON. Both get the columns `arm`, `reward`, `cost` and `probability`."""

import csv
import json
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..._base.errors import BadInput
from ..table import SqlTable, literal
from .delimited import csv_options
from .parts import Part, Scratch

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LABEL = re.compile(rf"(?<!\S)([^\s:|,;]+):({_NUMBER}):({_NUMBER})(?![^\s|])")
_HEADER = ("arm", "reward", "cost", "probability", "features", "actions", "position")
_NOTE = "Read as a Vowpal Wabbit log: the reward is minus the cost."

#: A line: its number, what stands before the first bar, and the features from that bar on.
Line = tuple[int, str, str]


def is_vw_text(start: str) -> bool:
    """Whether each line has features after a bar, and before it nothing, `shared`, or labels and a tag."""
    lines = [line.partition("|") for line in start.splitlines()[:20] if line.strip()]
    whole = lines[:-1] or lines  # The last may be cut short.
    before = rf"\s*(shared\s*|({_LABEL.pattern}\s*|\d+\s+)*(\S*))"
    labelled = any(_LABEL.search(label) or label.strip() == "shared" for label, _, _ in lines)
    opens = not lines[0][0].strip() or lines[0][0].strip() == "shared" or _LABEL.search(lines[0][0])
    return bool(labelled and opens) and all(bar and re.fullmatch(before, label) for label, bar, _ in whole)


def vw_text_part(scratch: Scratch, path: Path) -> Part:
    copy, numbers, unlabelled = scratch.new_path(), array("q"), 0
    blocks = _has_a_line_for_each_arm(path)
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for event in _events(path, blocks):
            if row := _row(event, blocks):
                numbers.append(row[0])
                writer.writerow(row[1:])
            else:
                unlabelled += 1
    notes = [_NOTE]
    if unlabelled:
        notes.append(f"Events with no action:cost:probability were skipped: {unlabelled:,} of them.")
    cells = [f"c{i}" for i in range(len(_HEADER))]
    options = csv_options(len(_HEADER), ",")
    return Part(
        copy, "read_csv", options, _HEADER, cells, lambda row: f"line {numbers[row - 1]:,}", format="vw", warnings=notes
    )


def _events(path: Path, blocks: bool) -> Iterator[list[Line]]:
    """Each event's lines: a block of them if an arm has a line of its own, and otherwise one."""
    event: list[Line] = []
    for line in _lines(path):
        if line[2]:
            event.append(line)
        if event and not (blocks and line[2]):
            yield event
            event = []
    if event:
        yield event


def _has_a_line_for_each_arm(path: Path) -> bool:
    """Whether the first lines make a block with one label at most, as those of `--cb_adf` do."""
    block: list[str] = []
    for _, label, features in _lines(path):
        if block and not features:
            break
        block += [label] if features else []
        if label.strip() == "shared" or sum(bool(_LABEL.search(each)) for each in block) > 1:
            return label.strip() == "shared"
    return len(block) > 1


def _lines(path: Path) -> Iterator[Line]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            label, bar, features = line.rstrip().partition("|")
            if label.strip() and not (bar and (":" not in label or _LABEL.search(label))):
                raise BadInput(
                    f"Line {number:,} is not like Vowpal Wabbit's `action:cost:probability | features`: "
                    f"{line.strip()[:80]!r}. Complete or remove it."
                )
            yield number, label, bar + features


def _row(event: list[Line], blocks: bool) -> tuple[int, str, float, str, str, str, str, str] | None:
    shared = "".join(features for _, label, features in event if label.strip() == "shared")
    arms = [line for line in event if line[1].strip() != "shared"]
    labels = [
        (place, number, found) for place, (number, label, _) in enumerate(arms) for found in _LABEL.findall(label)
    ]
    if not labels:
        return None
    if len(labels) > 1:
        raise BadInput(f"Line {labels[1][1]:,} gives its event a second label. Put a blank line between events.")
    [(place, number, (action, cost, probability))] = labels
    if not blocks:
        return number, action, 0 - float(cost), cost, probability, event[0][2], "", action
    position, actions = str(place + 1), json.dumps([each for *_, each in arms])
    return number, position, 0 - float(cost), cost, probability, shared, actions, position


def with_dsjson_columns(part: Part) -> Part:
    cell = dict(zip(part.header, part.cells, strict=True))
    if "_label_cost" not in cell or not {"_label_Action", "_labelIndex"} & cell.keys() or "reward" in cell:
        return part
    index = (
        f"coalesce(try_cast({cell.get('_labelIndex', 'NULL')} AS INT), "
        f"try_cast({cell.get('_label_Action', 'NULL')} AS INT) - 1)"
    )
    # The list of arms may change from one event to the next, so a name is better than a place in it.
    names = [
        f"try(json_extract_string({cell['c']}, '/_multi/' || {index} || {literal(key)}))"
        for key in ("/_tag", "/i/id")
        if "c" in cell
    ]
    cost = cell["_label_cost"]
    added = {
        "arm": f"coalesce({', '.join([*names, f'({index} + 1)::VARCHAR'])})",
        "reward": f"coalesce((0 - try_cast({cost} AS DOUBLE))::VARCHAR, {cost})",
        "cost": cost,
        "position": f"({index} + 1)::VARCHAR",
        "probability": cell.get("_label_probability", "NULL::VARCHAR"),
    }
    added = {name: sql for name, sql in added.items() if name not in cell}
    notes = [_NOTE, *["Each event counts once: `pdrop` was not used to weigh them."] * ("pdrop" in cell)]
    header, cells = [*part.header, *added], [*part.cells, *added.values()]
    return replace(part, header=header, cells=cells, format="dsjson", warnings=notes)


def with_named_actions(table: SqlTable) -> SqlTable:
    """Name the arms by their actions' features, unless each position always holds the same action.

    The numbers among them, such as a price, may change from event to event, so they count only if nothing else
    tells an event's actions apart.
    """
    cell = {name: f"c{column}" for column, name in enumerate(table.header)}
    if not (listed := cell.get("actions" if table.format == "vw" else "c._multi")):
        return table
    arm, position = cell["arm"], cell["position"]
    # A field of DSJSON is written as a token of the text is, so that {"a": {"b": "c", "d": 1}} gives a.b=c d:1.
    spellings = [(r'":\{"', "."), ('":"', "="), (',"', " "), (r'[{}"]', "")] if table.format == "dsjson" else []
    text = "action"
    for pattern, spelling in [*spellings, (r"[\s|]+", " ")]:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(spelling)}, 'g')"
    whole = f"list_transform(try(json_extract_string({listed}, '$[*]')), lambda action: trim({text}))"
    number = literal(rf":{_NUMBER}( |$)")
    words = f"list_transform({whole}, lambda action: regexp_replace(action, {number}, '\\1', 'g'))"
    [(words_suffice, same_words, same_actions)] = table.query(
        "SELECT bool_and(list_unique(words) = list_unique(whole)), min(words) = max(words), min(whole) = max(whole) "
        f"FROM (SELECT {words} AS words, {whole} AS whole FROM {table.source} WHERE {arm} = {position}) "
        "WHERE len(whole) > 0"
    )
    if words_suffice is None or (same_words if words_suffice else same_actions):
        return table
    name = f"nullif({words if words_suffice else whole}[try_cast({position} AS INT)], '')"
    named = f"coalesce(CASE WHEN {arm} = {position} THEN {name} END, {arm})"
    return replace(table, source=f"(SELECT * REPLACE ({named} AS {arm}) FROM {table.source})").with_warnings(
        "The actions change from event to event, so an arm is known by its features. If its place in the list is "
        "what counts, give --arm position."
    )
