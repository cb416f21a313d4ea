"""Adds rows to a folder of results, a whole part at a time."""

import os
from collections import defaultdict
from time import monotonic
from typing import Any
from uuid import uuid4

from ...._base.errors import BadInput
from ..grid.point import Point
from .folder import Folder, Status, content_digest, origin_of
from .schema import SCENARIO_COLUMNS, TRIAL_COLUMNS, VERSION_COLUMNS
from .sql import json_rows, quoted, write_parquet

_MAX_WAITING_BYTES = 2 * 10**6
#: Parts are written ever more rarely, so that a kill loses little and a long sweep leaves few files.
_SHARE_AT_RISK = 0.05
_MIN_SECONDS_AT_RISK, _MAX_SECONDS_AT_RISK = 0.5, 120.0

_ENCODED = {**SCENARIO_COLUMNS, **{name: f"{kind}[]" for name, kind in TRIAL_COLUMNS.items()}, **VERSION_COLUMNS}
_ROW_PER_TRIAL = ", ".join(
    f"unnest({quoted(name)}) AS {quoted(name)}" if name in TRIAL_COLUMNS else quoted(name) for name in _ENCODED
)


class Store:
    """For the holder of the folder's lock."""

    def __init__(self, folder: Folder, database: Any, status: Status) -> None:
        self._folder = folder
        self._database = database
        self._status = status
        self._status_is_written = False
        self._waiting: dict[str, list[str]] = defaultdict(list)
        self._waiting_bytes = 0
        self._began = self._last_flush = monotonic()
        for draft in folder.path.glob(".*.draft"):
            draft.unlink()
        self.flush()
        for part in folder.damaged:
            part.replace(part.with_name(f"_{part.stem}.damaged"))

    def add(self, point: Point, encoded: str) -> None:
        self._waiting[origin_of(point.columns["digests"])].append(encoded)
        self._waiting_bytes += len(encoded)
        if self._waiting_bytes > _MAX_WAITING_BYTES:
            self.flush()

    def add_failure(self, failure: dict[str, Any]) -> None:
        self._status.failed[failure["scenario"]] = failure
        self._status_is_written = False

    def flush_if_due(self) -> None:
        now = monotonic()
        seconds = min(max(_SHARE_AT_RISK * (now - self._began), _MIN_SECONDS_AT_RISK), _MAX_SECONDS_AT_RISK)
        if now - self._last_flush > seconds:
            self.flush()

    def flush(self) -> None:
        if not self._status_is_written:
            self._folder.write_status(self._status)
            self._status_is_written = True
        while self._waiting:
            # Taken out first: after Ctrl-C, rows may be lost and played again, but never written twice.
            self._write_part(*self._waiting.popitem())
        self._waiting_bytes, self._last_flush = 0, monotonic()

    def _write_part(self, origin: str, encoded: list[str]) -> None:
        draft = self._folder.path / f".{uuid4().hex}.draft"
        try:
            write_parquet(self._database, f"SELECT {_ROW_PER_TRIAL} FROM {json_rows(encoded, _ENCODED)}", draft)
            with draft.open("r+b") as file:
                os.fsync(file)
            draft.replace(draft.with_name(f"{origin}-{content_digest(draft)}.parquet"))
        except OSError as error:
            raise BadInput(
                f"Cannot write to {self._folder.path}: {error.strerror or error}. What it holds is whole. "
                "Make room, and run the same command to go on."
            ) from error
        finally:
            draft.unlink(missing_ok=True)
