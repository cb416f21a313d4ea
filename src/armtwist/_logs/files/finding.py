"""From the paths that a user gives to the files that they stand for."""

import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path, PurePath
from urllib.parse import unquote

from ..._base.errors import BadInput
from ..limits import MAX_FILES
from .part import File

_NOT_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|manifest|thumbs\.db).*|.*\.(md|pdf|png|jpe?g|html?|docx?|crc|metadata|ini)"
)


def find_files(names: Sequence[str]) -> list[File]:
    paths = [_local(name) for name in names]
    alike = len({path.name for path in paths}) < len(paths)
    files: list[File] = []
    for name, path in zip(names, paths, strict=True):
        if path.is_file():
            files.append(File(path, name if alike else path.name))
            continue
        inside = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        if not (found := sorted(islice(filter(holds_data, inside), MAX_FILES + 1))):
            raise BadInput(f"The folder {name} has no CSV, JSON, Parquet or workbook file. Check the path.")
        top = PurePath(path.name if len(paths) > 1 else "")
        files += [member(path / each, top / each) for each in found]
    check_file_count(len(files))
    seen = set()
    for file in files:
        if (real := file.path.resolve()) in seen:
            raise BadInput(f"The file {file.name} is named twice, so its rows would count twice. Name it once.")
        seen.add(real)
    return files


def check_file_count(count: int) -> None:
    if count > MAX_FILES:
        raise BadInput(f"The log has more than {MAX_FILES:,} files, which is the limit. Join them, or name fewer.")


def holds_data(inside: PurePath) -> bool:
    """Whether a file of a folder or an archive is part of the log, unlike `_SUCCESS` or `.DS_Store`."""
    hidden = any(part.startswith((".", "_", "~$")) and "=" not in part for part in inside.parts)
    return not hidden and not _NOT_DATA.fullmatch(inside.name)


def member(path: Path, inside: PurePath) -> File:
    """A file of a folder or an archive, with a column for each `key=value` folder that it lies in."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in inside.parts[:-1] if "=" in folder)
    labels = {key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
    return File(path, inside.as_posix(), labels, named=False)


def _local(name: str) -> Path:
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", name):
        raise BadInput(f"{name} is a URL, and a log must be a local file. Download it first.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name like ~log.csv)
    if name and (path.is_file() or path.is_dir()):
        return path.absolute()
    if name and path.exists():
        raise BadInput(f"{name} is a stream, and a log is read more than once. Save it as a file first.")
    fix = "Patterns are not expanded: name each file, or their folder" if "*" in name else "Check the path"
    raise BadInput(f"There is no file {name or repr(name)}. {fix}.")
