"""Numbers in LaTeX, with the digits that their intervals justify."""

import re
from decimal import Decimal
from math import floor, log10

from ...._base.intervals import Estimate
from ...._base.wording import number

#: An interval narrower than this share of its mean is rounding error, and is left out.
_NEGLIGIBLE = 1e-9
#: Outside these powers of ten, a power is written out.
_LEAST_PLAIN, _MAX_PLAIN = -3, 5


def estimate_in_latex(estimate: Estimate, bold: bool = False) -> str:
    """All parts end at the second digit of the interval's half-width, or at the first if that is 3 or more."""
    mean, low, high = estimate
    if mean is None:
        return "n/a"
    face = r"\mathbf{%s}" if bold else "%s"
    if low is None or high is None or (radius := high / 2 - low / 2) <= _NEGLIGIBLE * abs(mean):
        is_nearly_one = mean != 1 and number(mean) == "1"
        return f"${face % mathematics(number(mean, 9 if is_nearly_one else 4))}$"
    last = floor(log10(radius) - log10(3))
    size = floor(log10(max(abs(low), abs(high))))
    power = 0 if _LEAST_PLAIN <= size <= _MAX_PLAIN else size

    def written(value: float) -> str:
        rounded = Decimal(value).quantize(Decimal(1).scaleb(last)).scaleb(-power) + 0  # Adding 0 drops a zero's sign.
        return mathematics(f"{rounded:,f}")

    if abs((high - mean) - (mean - low)) < 1e-3 * radius:
        figure = rf"{face % written(mean)} \pm {written(radius)}"
    else:
        figure = rf"{face % written(mean)}\ [{written(low)},\,{written(high)}]"
    return rf"$({figure})\times10^{{{power}}}$" if power else f"${figure}$"


def mathematics(numeral: str) -> str:
    numeral = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", numeral.replace(",", "{,}"))
    return numeral.removeprefix("1\\times")
