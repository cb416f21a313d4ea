"""Built-in code takes a shorter way through Numba, on which brackets, min, max and int mean what they do in Python."""

from math import nan

import numpy as np
import pytest

from armtwist._base.arrays import Floats
from armtwist._machine.compiled.functions import EntryPoint, annotated_signature, translate


def compiled(function):
    sig = annotated_signature(function)
    translated = translate(function, sig.args, sig.return_type, lean=True, no_cpython_wrapper=False)
    return EntryPoint(None, lambda: translated, True, True).call


def test_indices_and_builtins():
    def shuffle(values: Floats, i: int, x: float) -> float:
        values[i] = values[-1] + int(x) + min(i, x, 2) * max(i, -1) + i // 2 + i % 3
        return values[1:][i] + values[::2][-1]

    function = compiled(shuffle)
    for i, x in ((0, 2.7), (2, -2.7), (-3, 0.5)):
        ours, theirs = np.arange(5.0) ** 2, np.arange(5.0) ** 2
        assert function(ours, i, x) == shuffle(theirs, i, x)
        assert ours.tolist() == theirs.tolist()


def test_an_arrays_least_and_largest_entry():
    def spread(values: Floats) -> float:
        return values.max() - 10 * values[::2].min()

    function = compiled(spread)
    for values in map(np.array, ([3.0], [1, -7, 4, 9, -2.0], [1, nan, 2], [nan, 1, 2])):
        np.testing.assert_equal(function(values), spread(values))
    with pytest.raises(ValueError, match="empty"):
        function(np.zeros(0))
