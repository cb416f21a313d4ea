"""Refuses the Parquet files of Delta, Iceberg and Hudi tables, which keep rows that were deleted or replaced."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from ..._base.errors import BadInput

# For each format: what marks a table's folder, and Python that reads its current rows.
_FORMATS = {
    "a Delta": ("_delta_log/*", "deltalake.DeltaTable(FOLDER).to_pandas()"),
    "an Iceberg": ("metadata/*.metadata.json", ""),
    "a Hudi": (".hoodie/*", ""),
}


def check_files(paths: Iterable[Path]) -> None:
    """Refuse files that lie anywhere inside a table."""
    folders = {path.resolve().parent for path in paths if path.suffix.lower() == ".parquet"}
    for folder in sorted({each for inner in folders for each in (inner, *inner.parents)}):
        for kind, (mark, _) in _FORMATS.items():
            if any(folder.glob(mark)):
                raise _refusal(str(folder), kind)


def check_archive(name: str, members: Iterable[PurePath]) -> None:
    """Refuse an archive that holds a table."""
    for member in members:
        for kind, (mark, _) in _FORMATS.items():
            if member.match(mark):
                raise _refusal(f"What {name} holds", kind)


def _refusal(what: str, kind: str) -> BadInput:
    code = _FORMATS[kind][1]
    return BadInput(
        f"{what} is {kind} table, whose files also hold rows that were deleted or replaced. Export its current rows "
        "to a CSV or Parquet file outside its folder" + (f", or in Python give {code} as the log." if code else ".")
    )
