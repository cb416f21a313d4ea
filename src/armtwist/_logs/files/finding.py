"""Finds the files that a user's paths stand for, inside folders and archives too.

Compressed files, members of archives and UTF-16 text become plain UTF-8 files in the scratch folder.
"""

import codecs
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath
from typing import IO
from urllib.parse import unquote

from ..._base.errors import BadInput
from ..limits import LEAST_UNPACKED_BYTES, MAX_FILES, MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO
from .lakehouses import check_archive, check_files
from .parts import File, Scratch

_NOT_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|manifest|thumbs\.db).*|.*\.(md|pdf|png|jpe?g|html?|docx?|crc|metadata|ini)"
)

NOT_UTF8 = 'The log is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet: "CSV UTF-8").'
_COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<xz>\xfd7zXZ)|(?P<bz2>BZh\d1AY)"
)
_ZIP = b"PK\x03\x04"
_CHUNK = 1 << 20
_DEEPEST = 3


def find_files(names: Sequence[str]) -> list[File]:
    """The files that these paths name, with those inside any folder."""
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
    check_files(file.path for file in files)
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


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start != _ZIP or not zipfile.is_zipfile(path):
        return start == b"\xd0\xcf\x11\xe0"
    with zipfile.ZipFile(path) as archive:
        return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def decoded(scratch: Scratch, file: File, also_utf8: bool = False) -> File:
    """The file as UTF-8, if its byte-order mark says otherwise. `also_utf8` is for readers that trip on any mark."""
    from webencodings import iter_decode

    if not file.start().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, *[codecs.BOM_UTF8] * also_utf8)):
        return file
    copy = scratch.new_path()
    with file.path.open("rb") as source, copy.open("w", encoding="utf-8", newline="") as target:
        target.writelines(iter_decode(iter(partial(source.read, _CHUNK), b""), "utf-8", errors="strict")[0])
    return replace(file, path=copy)


class Unpacker:
    """Unpacks the files of one log, within one limit for them all."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._limit = self._written = 0

    def unpack(self, files: Sequence[File]) -> list[File]:
        packed = sum(file.path.stat().st_size for file in files)
        self._limit = min(max(MAX_UNPACKED_RATIO * packed, LEAST_UNPACKED_BYTES), MAX_UNPACKED_BYTES)
        plain = [each for file in files for each in self._plain(file, _DEEPEST)]
        check_file_count(len(plain))
        return plain

    def _plain(self, file: File, depth: int) -> list[File]:
        from xopen import xopen

        start = file.start()
        with _unless_damaged(file.name):
            if kind := _COMPRESSED.match(start):
                with file.path.open("rb") as packed, xopen(packed, "rb", threads=0, format=kind.lastgroup) as stream:
                    name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", file.name)
                    inner = [replace(file, path=self._copy(stream, file), name=name)]
            elif start.startswith(_ZIP) and not is_workbook(file.path):
                inner = list(self._zip_members(file))
            elif start[257:263] in (b"ustar\0", b"ustar "):
                inner = list(self._tar_members(file))
            else:
                return [file]
        if not inner:
            raise BadInput(f"The archive {file.name} has no CSV, JSON, Parquet or workbook file. Check what it holds.")
        if not depth:
            raise BadInput(f"{file.name} is packed more than {_DEEPEST} times over. Unpack it first.")
        return [plain for each in inner for plain in self._plain(each, depth - 1)]

    def _zip_members(self, file: File) -> Iterator[File]:
        with zipfile.ZipFile(file.path) as archive:
            entries = {PurePosixPath(each.filename): each for each in archive.infolist() if not each.is_dir()}
            check_archive(file.name, entries)
            names = sorted(filter(holds_data, entries))
            check_file_count(len(names))
            self._check(self._written + sum(entries[name].file_size for name in names), file)
            for name in names:
                with archive.open(entries[name]) as stream:
                    yield member(self._copy(stream, file), name)

    def _tar_members(self, file: File) -> Iterator[File]:
        self._written = max(self._written - file.path.stat().st_size, 0)  # Its members are the same bytes.
        with tarfile.open(file.path) as archive:
            check_archive(file.name, map(PurePosixPath, archive.getnames()))
            for entry in sorted(archive, key=lambda entry: entry.name):
                name = PurePosixPath(entry.name)
                if entry.isfile() and holds_data(name) and (stream := archive.extractfile(entry)):
                    yield member(self._copy(stream, file), name)

    def _copy(self, stream: IO[bytes], file: File) -> Path:
        path = self._scratch.new_path()
        with path.open("wb") as target:
            while chunk := stream.read(_CHUNK):
                self._written += len(chunk)
                self._check(self._written, file)
                target.write(chunk)
        return path

    def _check(self, size: int, file: File) -> None:
        if size > self._limit:
            raise BadInput(
                f"{file.name} unpacks to more than {self._limit / 1e6:,.0f} MB, the limit for an archive of its "
                "size. If you trust it, unpack it yourself and name what it holds."
            )


@contextmanager
def _unless_damaged(name: str) -> Iterator[None]:
    try:
        yield
    except (BadInput, MemoryError):
        raise
    except Exception as error:  # Each format's library has errors of its own.
        raise BadInput(f"Cannot unpack {name}: {error}. Download it again, or unpack it yourself.") from error
