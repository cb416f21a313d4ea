"""`armtwist inspect`."""

from typing import Any

from .._base.document import Blocks, Document, Paragraph, Table
from .._base.wording import number
from .._options import LogOptions, ScenarioOptions
from . import options as o
from .terminal import print_document, print_json, warn

_MAX_ROWS = 40


@o.taking(LogOptions, ScenarioOptions, only=("target", *LogOptions.declared()))
def inspect(log: o.LogArgument, json: o.Json = False, **options: Any) -> None:
    """Show how a log was read: arms, counts, means and warnings."""
    from .._scenario.from_options import log_from

    data = log_from({**options, "log": log}).inspect(options["target"])
    for warning in data["warnings"]:
        warn(warning)
    if json:
        print_json(data)
    else:
        print_document(_document(data))


def _document(data: dict[str, Any]) -> Document:
    total = sum(each["count"] for each in data["arms"])
    lower = "; lower is better" if data["lower_is_better"] else ""
    enough = f"There is enough data to tell the best arm, {data['best']!r}, from the target, {data['target']!r}."
    has_today = "today" in data["arms"][0]
    blocks: Blocks = [
        Table(("arm", "count", "mean", "95% interval", *["today"] * has_today, ""), _rows(data)),
        Paragraph(enough) if data["enough_data"] and data.get("contexts", {}).get("means_differ", True) else None,
        *map(Paragraph, data["notes"]),
    ]
    return Document(f"{total:,} rewards on {len(data['arms']):,} arms, read as {data['shape']}{lower}", blocks)


def _rows(data: dict[str, Any]) -> list[tuple[str, ...]]:
    roles = {data["best"]: "best", data["target"]: "target"} if data["best"] else {}
    sign = 1 if data["lower_is_better"] else -1
    rows: list[tuple[str, ...]] = [
        (
            arm["name"],
            f"{arm['count']:,}",
            number(arm["mean"]),
            "unknown" if arm["low"] is None else f"{number(arm['low'])} to {number(arm['high'])}",
            *([number(arm["today"])] if "today" in arm else []),
            roles.get(arm["name"], ""),
        )
        for arm in sorted(data["arms"], key=lambda arm: (sign * arm.get("today", arm["mean"]), -arm["count"]))
    ]
    if len(rows) > _MAX_ROWS:
        rows[10:-10] = [(f"({len(rows) - 20:,} more; see --json)", *[""] * (len(rows[0]) - 1))]
    return rows
