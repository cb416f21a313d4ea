"""An audit as one HTML page that needs no other file."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .... import __version__
from ...._base.files import printable
from ...._base.wording import number
from . import figures, verdict

_ARMS_AT_EACH_END = 8


def page(report: verdict.Record) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template("page.html").render(
        report=report,
        arms=_shown_arms(report["data"]),
        words=verdict,
        figures=figures,
        number=number,
        version=__version__,
    )


def _shown_arms(data: verdict.Record) -> list[dict[str, Any]]:
    """From the highest mean down. Of many, only both ends and the target."""
    ranked = sorted(data["arms"], key=lambda arm: (-arm["mean"], -(arm["count"] or 0)))
    return [
        {**arm, "rank": rank + 1}
        for rank, arm in enumerate(ranked)
        if min(rank, len(ranked) - 1 - rank) < _ARMS_AT_EACH_END or arm["name"] == data["target"]
    ]
