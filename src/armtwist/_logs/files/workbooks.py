"""Opens workbooks, whose sheets are copied to CSV."""

import csv
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..._base.errors import BadInput
from ..limits import MAX_LINES_ABOVE_HEADER, MAX_WORKBOOK_BYTES
from .delimited import delimited_part
from .parts import File, Part, Scratch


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
                elif sheet.typ == SheetTypeEnum.WorkSheet and (
                    rows := _sheet_rows(workbook.get_sheet_by_name(sheet.name))
                ):
                    copies[sheet.name] = _written(scratch.new_path(), _with_percent_signs(file, sheet.name, rows))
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


def _sheet_rows(sheet: Any) -> list[list[Any]]:
    """A sheet's cells. One that is merged down a column, as an arm's name may be, counts in each of its rows."""
    rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return rows


def _with_percent_signs(file: File, sheet: str, rows: list[list[Any]]) -> list[list[Any]]:
    """Write 0.032 as 3.2% where it is formatted so, under a name such as `CTR %`, which would make it 0.032%.

    Calamine reads no formats. The slower openpyxl does, but only of .xlsx.
    """
    top = rows[: MAX_LINES_ABOVE_HEADER + 1]
    columns = {i for row in top for i, cell in enumerate(row) if re.search("(?i)%|percent|pct", str(cell))}
    if not columns or not zipfile.is_zipfile(file.path):
        return rows
    with zipfile.ZipFile(file.path) as archive:
        if not {"xl/workbook.xml", "xl/styles.xml"} <= set(archive.namelist()):
            return rows
    from openpyxl import load_workbook

    with (
        warnings.catch_warnings(action="ignore"),  # They are about what it would lose in saving.
        file.path.open("rb") as stream,
        closing(load_workbook(stream, read_only=True, data_only=True)) as workbook,
    ):
        formatted = workbook[sheet].iter_rows(1, len(rows), 1, max(columns) + 1)
        for row, cells in zip(rows, formatted, strict=False):
            for i in (i for i in columns if type(row[i]) in (int, float)):
                if "%" in re.sub(r'"[^"]*"|[\\_*].', "", cells[i].number_format or ""):  # A quoted % scales nothing.
                    row[i] = f"{Decimal(repr(row[i])).scaleb(2).normalize():f}%"
    return rows


def _written(path: Path, rows: list[list[Any]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return path


def _text(cell: Any) -> str:
    """A cell as text on one line, so that a line of the copy is a row of the sheet."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).splitlines())
