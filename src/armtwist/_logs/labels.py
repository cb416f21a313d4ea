"""How reports name their rows of totals, and what they put in a cell that has nothing to say."""

import re
from enum import IntEnum

_TOTAL = (
    "totals?|subtotals?|totale?s|totaux|totale|totali|totaal|totalt|gesamt|insgesamt|gesamtergebnis|gesamtsumme|"
    "zwischensumme|eindtotaal|yhteensä|razem|celkem|toplam|összesen|итого|всего|σύνολο"
)
_TOTAL_UNSPACED = "合計|合计|総計|总计|總計|小計|小计|합계|총계"
_SUMMARY = "sum|summe|summa|suma|soma|somme|overall|all|combined|summary|average|avg|mean|median"

#: Finds either kind of word in a cell. DuckDB reads it too, and has `\b` for ASCII only.
WORDS = rf"(?i)(^|[\s(*_/-])({_TOTAL}|{_SUMMARY})($|[\s:.()*_/-])|{_TOTAL_UNSPACED}"
#: In lower case.
PLACEHOLDERS = ("", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")

_BARE = rf"((grand|sub|overall|report|account|genel|sous)\W?)?({_TOTAL}|{_TOTAL_UNSPACED})( (g[eé]n[eé]ral|geral))?"


class Label(IntEnum):
    """How surely a cell names a row of totals."""

    NONE = 0
    #: Has such a word among others, as `Total Care` and `All variants` do.
    MENTION = 1
    #: Is a word such as `Sum` or `All`, which an arm might be called too.
    SUMMARY = 2
    #: Is `Total`, `Grand total` or `Total: Search`.
    TOTAL = 3


def label_of(cell: str) -> Label:
    if not re.search(WORDS, cell := cell.strip()):
        return Label.NONE
    if re.fullmatch(rf"(?is)[\W_]*{_BARE}([\W_]*|\s*:.*| \(\d.*)", cell):
        return Label.TOTAL
    return Label.SUMMARY if re.fullmatch(rf"(?i)[\W_]*({_SUMMARY})[\W_]*", cell) else Label.MENTION


def opens_with_total(cell: str) -> bool:
    return bool(re.match(rf"(?i)\W*{_BARE}\b", cell))


def is_dashes(cell: str) -> bool:
    """Whether a cell is empty but for dashes. Unlike `NA`, that is never meant as a name."""
    return not cell.strip().strip("-\N{EN DASH}\N{EM DASH}")


def is_placeholder(cell: str) -> bool:
    return cell.strip().lower() in PLACEHOLDERS
