"""Each sheet of a workbook is written as CSV, and then read as any CSV file is."""

import csv
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._base.errors import BadInput
from ..limits import MAX_WORKBOOK_BYTES
from .delimited import delimited_part
from .part import File, Part, Scratch


def sheet_parts(scratch: Scratch, file: File, header_words: set[str]) -> list[Part]:
    """A part for each visible sheet that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _check_size(file)
    copies, notes = {}, []
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible != SheetVisibleEnum.Visible:
                    notes.append(f"The hidden sheet {sheet.name!r} was skipped.")
                elif sheet.typ == SheetTypeEnum.WorkSheet and (rows := _rows(workbook.get_sheet_by_name(sheet.name))):
                    copies[sheet.name] = _written(scratch.new_path(), rows)
    except CalamineError as error:
        raise BadInput(f'Cannot read the workbook {file.name}: {error}. Save its sheet as "CSV UTF-8".') from None
    parts = {}
    for name, copy in copies.items():
        try:
            parts[name] = delimited_part(scratch, copy, header_words, separators=",", unit="row")
        except BadInput:
            notes.append(f"The sheet {name!r} holds no table, and was skipped.")
    if not parts:
        raise BadInput(f"The workbook {file.name} has no sheet with column names and rows. Export the log again.")
    found = [
        replace(part, name=f"sheet {name!r}", labels={"sheet": name}, named=False) if len(parts) > 1 else part
        for name, part in parts.items()
    ]
    return [replace(part, warnings=[*notes, *part.warnings]) for part in found]


def _check_size(file: File) -> None:
    if zipfile.is_zipfile(file.path):
        with zipfile.ZipFile(file.path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise BadInput(
                    f"The workbook {file.name} unpacks to more than {MAX_WORKBOOK_BYTES / 1e6:,.0f} MB, which is "
                    'the limit. Save its sheet as "CSV UTF-8".'
                )


def _rows(sheet: Any) -> list[list[Any]]:
    """The cells. One that is merged down a column, as an arm's name may be, counts in each of its rows."""
    rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return rows


def _written(path: Path, rows: list[list[Any]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return path


def _text(cell: Any) -> str:
    """On one line, so that a line of the copy is a row of the sheet."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).splitlines())
