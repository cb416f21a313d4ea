"""The commands that repeat an audit and each of its figures, and how a report that is shared names its files."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from ..._base.wording import shell_word
from ..._options import SHAPING
from ..._options.audit import AuditOptions
from ..commands import flags, short_path

Shown = TypeVar("Shown")

_OF_RUN = {name: option for group in SHAPING for name, option in group.declared().items()}
_OF_AUDIT = _OF_RUN | AuditOptions.declared()


def audit_command(spec: Mapping[str, Any]) -> str:
    options = {**spec, "log": None, "defences": "none" if spec["defences"] == [] else spec["defences"]}
    return " ".join(map(shell_word, ["armtwist", "audit", *_logs(spec), *flags(options, _OF_AUDIT)]))


def run_command(options: Mapping[str, Any]) -> str:
    return " ".join(map(shell_word, ["armtwist", "run", *flags(options, _OF_RUN)]))


def _logs(spec: Mapping[str, Any]) -> list[str]:
    return [log] if isinstance(log := spec.get("log", []), str) else log


def without_folders(findings: Shown, spec: Mapping[str, Any]) -> Shown:
    """A copy to share, in which files under the working folder are named from there and others by their name alone."""
    rules = [spec["learner"], *spec["guard"], *(spec["attack"] or "").split(" + "), str(spec.get("rewards", ""))]
    files = [*_logs(spec), *(found[0] for rule in rules if (found := re.match(r".*?\.py(?=:|$)", rule)))]
    short = {file: short_path(file) for file in sorted(files, key=len, reverse=True) if short_path(file) != file}
    return _replaced(findings, short) if short else findings


def _replaced(value: Any, short: dict[str, str]) -> Any:
    if isinstance(value, str):
        for file, name in short.items():
            value = value.replace(file, name)
    elif is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _replaced(getattr(value, each.name), short) for each in fields(value)})
    elif isinstance(value, Mapping):
        return {key: _replaced(each, short) for key, each in value.items()}
    elif isinstance(value, list | tuple):
        parts = [_replaced(each, short) for each in value]
        return type(value)(*parts) if hasattr(value, "_fields") else parts
    return value
