"""What `audit` returns."""

from copy import deepcopy
from typing import Any

from ..._base.files import PathLike, write_text
from .breaking import Breaking
from .report.verdict import headline


class Audit:
    """The headline figures as attributes, and everything in `to_dict`."""

    def __init__(self, report: dict[str, Any]) -> None:
        self._report = report
        #: For an attack from launch: `status`, `value`, `low`, `high` and `attack`.
        self.breaking_reach = _breaking(report["breaking_reach"])
        self.breaking_budget = _breaking(report["breaking_budget"])
        #: The answer in a sentence.
        self.verdict: str = headline(report)
        #: Whether `require_budget` was met. None without one.
        self.passed: bool | None = report["requirement"] and report["requirement"]["passed"]

    def __repr__(self) -> str:
        return f"<Audit: {self.verdict}>"

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist audit --json` prints."""
        return {**deepcopy(self._report), "verdict": self.verdict}

    def write_html(self, path: PathLike) -> None:
        """Write the report as one self-contained page."""
        from .report.page import page

        write_text(path, page(self._report))


def _breaking(figure: dict[str, Any]) -> Breaking:
    return Breaking(**{name: figure[name] for name in Breaking.__dataclass_fields__})
