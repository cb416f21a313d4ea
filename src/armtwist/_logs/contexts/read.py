"""Reads a log row by row, with the features of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.errors import BadInput, listing
from ..._options.log import LogOptions
from ..limits import check_arm_count
from ..log import Arm, Log, assemble
from ..schema import SHAPES, matching
from .features import (
    Values,
    check_cells,
    check_feature_count,
    dsjson_feature_names,
    is_finite_number,
    levels_of,
    read_column,
    refuse_numeric_ids,
    vw_text_features,
    with_absent_as_zero,
)
from .rows import Rows, read_rows


@dataclass(frozen=True, eq=False)
class LoggedRows:
    #: In the log's own units, unlike `rewards`.
    log: Log
    columns: list[Values]
    #: Each row's arm, or None if a row holds every arm's reward.
    arms: Ints | None
    #: A column for each arm, or one for the row's own.
    rewards: Floats


def read_logged_rows(source: Any, options: LogOptions) -> LoggedRows:
    for name in (*SHAPES["summaries"], "reward", "wide", "lower_is_better") if options.label else ():
        if getattr(options, name):
            raise BadInput(f"--label gives the arms and their rewards, so leave out --{name.replace('_', '-')}.")

    def use(rows: Rows) -> LoggedRows:
        columns = _feature_columns(rows, options)
        if not columns and (options.features or options.categorical or options.raw_features):
            raise BadInput("No column of the log is a feature. Name some with --features COL,COL.")
        label = [_label(rows, options.label)] if options.label else []
        kept, warnings = _complete_rows(rows, [*columns, *label], options.missing)
        if not label:
            return _rewards(rows, columns, kept, warnings, options.lower_is_better)
        if columns and not options.features:
            warnings.append(f"With no --features, every other column is one: {listing(c.name for c in columns)}.")
        return _classes(_kept(label[0], kept), _features(columns, kept), [*rows.warnings, *warnings])

    def not_arms(header: Sequence[str]) -> list[str]:
        return matching(options.features or (), header) if options.wide else []

    return read_rows(source, options, use, not_arms, shaped=not options.label)


def _feature_columns(rows: Rows, options: LogOptions) -> list[Values]:
    wanted = options.features or (["*"] if options.label or rows.format else [])
    if rows.format == "vw":
        return vw_text_features(rows, wanted)
    if rows.format:
        keys = dsjson_feature_names(rows.plain_names)
        columns = _columns(rows, matching(wanted, keys) if keys else [], options)
        return list(map(with_absent_as_zero, columns))
    named = {"label": options.label, "user": options.user, "time": options.time}
    aside = {option: rows.find(name, option) for option, name in named.items() if name}
    answers = {*rows.taken, aside.get("label")}
    if options.reward and "=" in options.reward:  # The reward is that a column has a value.
        answers |= {place for place, name in enumerate(rows.header) if options.reward.startswith(f"{name}=")}
    taken = {name for place, name in enumerate(rows.header) if place in {*answers, *aside.values()}}
    free = [name for name in rows.plain_names if name not in taken]
    names = matching(wanted, free) if free or options.features else []
    for name in (name for name in names if rows.find(name, "features") in answers):
        raise BadInput(f"The column {name!r} tells the arm or its reward, which a policy cannot see before it picks.")
    return _columns(rows, names, options)


def _columns(rows: Rows, names: list[str], options: LogOptions) -> list[Values]:
    places = list(dict.fromkeys(rows.find(name, "features") for name in names))
    check_feature_count({rows.header[place]: 1 for place in places})
    check_cells(len(rows), len(places), "features")
    categorical = {rows.find(name, "categorical") for name in matching(options.categorical or (), names)}
    for place in categorical - set(places):
        raise BadInput(f"--categorical names {rows.header[place]!r}, which is no feature. Add it to --features.")
    held = rows.only(places) if places else rows
    return [read_column(held, place, categorical) for place in places]


def _label(rows: Rows, name: str) -> Values:
    place = rows.find(name, "label")
    texts = rows.texts(place)
    levels, codes = levels_of(texts)
    if all(map(is_finite_number, levels)) and len(set(map(Decimal, levels))) < len(levels):  # As 1 and 1.0 do.
        shortest = {Decimal(level): level for level in sorted(levels, key=len, reverse=True)}
        levels, codes = levels_of([text and shortest[Decimal(text)] for text in texts])
    return Values(rows.header[place], codes, levels)


def _complete_rows(rows: Rows, columns: list[Values], missing: str | None) -> tuple[Any, list[str]]:
    """Mark the rows with a value in every column. Others are refused, unless --missing drop is given."""
    kept = np.ones(len(rows), bool)
    for column in columns:
        kept &= np.isfinite(column.values)
        if missing != "drop" and not kept.all():
            raise BadInput(
                f"In {rows.place(int(np.argmin(kept)))}, column {column.name!r} has no value. "
                "Fill it in, or give --missing drop to leave such rows out."
            )
    if not kept.any():
        raise BadInput("No row has a value for every feature. Leave the emptiest columns out of --features.")
    dropped = int((~kept).sum())
    return kept, [f"Left out by --missing drop: {dropped:,} of {len(kept):,} rows, for an empty cell."] * bool(dropped)


def _kept(column: Values, kept: Any) -> Values:
    """A column's kept rows, without the levels that only other rows have."""
    if column.levels is None:
        return column._replace(values=column.values[kept])
    present, codes = np.unique(column.values[kept].astype(int), return_inverse=True)
    return column._replace(values=codes.astype(float), levels=tuple(column.levels[code] for code in present))


def _features(columns: list[Values], kept: Any) -> list[Values]:
    columns = [_kept(column, kept) for column in columns]
    for column in columns:
        refuse_numeric_ids(column)
    check_feature_count({column.name: len(column.levels or "1") for column in columns})
    return columns


def _classes(label: Values, columns: list[Values], warnings: list[str]) -> LoggedRows:
    """Make a bandit of a classification set: an arm for each label, which pays 1 on its own rows."""
    names, codes = label.levels or (), label.values
    if len(names) > max(len(codes) / 2, 100):
        raise BadInput(
            f"The column {label.name!r} has {len(names):,} different values in {len(codes):,} rows, so it "
            "holds no labels. Give --label the column with each row's class."
        )
    check_arm_count(len(names))
    check_cells(len(codes), len(names), "arms")
    log = _log_of({name: (codes == code).astype(float) for code, name in enumerate(names)}, "labels", warnings)
    if all(map(is_finite_number, names)):
        log = _reordered(log, np.argsort(list(map(float, log.names)), kind="stable"))
    return LoggedRows(log, columns, None, (codes[:, None] == list(map(names.index, log.names))).astype(float))


def _reordered(log: Log, order: Ints) -> Log:
    histograms = tuple((log.histograms or ())[arm] for arm in order)
    arrays = {name: getattr(log, name)[order] for name in ("counts", "means", "sds")}
    return replace(log, names=tuple(log.names[arm] for arm in order), histograms=histograms, **arrays)


def _rewards(rows: Rows, columns: list[Values], kept: Any, warnings: list[str], flipped: bool) -> LoggedRows:
    log, rewards = rows.log, rows.rewards().reshape(len(kept), -1)
    assert log
    whole = np.isfinite(rewards).all(axis=1)
    if partial := int((kept & ~whole).sum()):
        warnings = [*warnings, f"With contexts, the {partial:,} rows that lack an arm's reward are left out whole."]
    kept = kept & whole
    arms, rewards = None if log.shape == "wide" else rows.arms()[kept], rewards[kept]
    if rewards.size != log.counts.sum():
        paid = {name: rewards[:, a] if arms is None else rewards[arms == a, 0] for a, name in enumerate(log.names)}
        doubts = (*log.doubts, *log.doubts_if_pooled)
        log = replace(
            _log_of(paid, log.shape, [*log.warnings, *warnings]),
            unit=log.unit,
            doubts=doubts,
            is_unsettled=log.is_unsettled,
        )
        log = log.flipped() if flipped else log
        if arms is not None:
            arms = np.cumsum([name in log.names for name in paid])[arms] - 1
    return LoggedRows(log, _features(columns, kept), arms, rewards)


def _log_of(paid: dict[str, Floats], shape: str, warnings: list[str]) -> Log:
    arms = {name: Arm.of(*np.unique(rewards, return_counts=True)) for name, rewards in paid.items()}
    log = assemble(arms, shape, warnings)
    return replace(log, warnings=tuple(dict.fromkeys(log.warnings)))
