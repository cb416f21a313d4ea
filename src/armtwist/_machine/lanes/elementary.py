"""Exponentials and logarithms of lanes: by the C library, lane by lane, or if `quick` by polynomials.

The polynomials are ten times as fast, and differ from the library in the last digit or two.
"""

from collections.abc import Callable
from math import factorial, log, sqrt
from typing import Any

import numpy as np
from llvmlite import ir

from .vector import LANES, VECTOR, Lanes, call, compiled_as

_WORDS = ir.VectorType(ir.IntType(64), LANES)
_MANTISSA_BITS, _BIAS = 52, 1023
#: Adding it leaves a float's nearest whole number in its last bits, as an exponent with its bias.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS + _BIAS
#: What rounding took from log(2).
_LOG_2_REST = 2.3190468138462996e-17


def _all(value: float, kind: Any = VECTOR) -> Any:
    return kind([value] * LANES)


def _multiply_add(builder: Any, x: Any, y: Any, z: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f64", x, y, z)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """By Estrin's scheme, whose steps need not wait for each other."""
    terms = [_all(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
        terms = [_multiply_add(builder, pair[1], x, pair[0]) if pair[1:] else pair[0] for pair in pairs]
        x = builder.fmul(x, x)
    return terms[0]


def _split_exponential(builder: Any, x: Any) -> tuple[Any, Any]:
    """2^k and e^r - 1, where x = k log 2 + r. Beyond 700 either way, x counts as 700."""
    for beyond, end in (("<", _all(-700.0)), (">", _all(700.0))):
        x = builder.select(builder.fcmp_ordered(beyond, x, end), end, x)
    rounded = _multiply_add(builder, x, _all(1 / log(2)), _all(_ROUNDER))
    k = builder.fsub(rounded, _all(_ROUNDER))
    r = _multiply_add(builder, k, _all(-_LOG_2_REST), _multiply_add(builder, k, _all(-log(2)), x))
    power = builder.bitcast(builder.shl(builder.bitcast(rounded, _WORDS), _all(_MANTISSA_BITS, _WORDS)), VECTOR)
    return power, builder.fmul(r, _polynomial(builder, r, [1 / factorial(n) for n in range(1, 14)]))


def _exp(builder: Any, x: Any) -> Any:
    power, excess = _split_exponential(builder, x)
    return _multiply_add(builder, power, excess, power)


def _expm1(builder: Any, x: Any) -> Any:
    power, excess = _split_exponential(builder, x)
    return _multiply_add(builder, power, excess, builder.fsub(power, _all(1.0)))


def _log1p(builder: Any, x: Any) -> Any:
    """k log 2 + 2 artanh(f / (2 + f)), where 1 + x = 2^k (1 + f)."""
    shift = _all(_MANTISSA_BITS, _WORDS)
    biased = builder.lshr(builder.bitcast(_multiply_add(builder, x, _all(sqrt(2)), _all(sqrt(2))), _WORDS), shift)
    shrink = builder.bitcast(builder.shl(builder.sub(_all(2 * _BIAS, _WORDS), biased), shift), VECTOR)
    f = _multiply_add(builder, x, shrink, builder.fsub(shrink, _all(1.0)))
    z = builder.fdiv(f, builder.fadd(f, _all(2.0)))
    series = _polynomial(builder, builder.fmul(z, z), [2 / n for n in range(1, 22, 2)])
    k = builder.fsub(builder.sitofp(biased, VECTOR), _all(float(_BIAS)))
    return _multiply_add(builder, z, series, builder.fmul(k, _all(log(2))))


def _either(name: str, polynomial: Callable[[Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    def generate(builder: Any, x: Any, quick: Any) -> Any:
        with builder.if_else(quick) as (then, otherwise):
            with then:
                quickly, quick_block = polynomial(builder, x), builder.block
            with otherwise:
                slowly, slow_block = x, builder.block
                for lane in map(ir.IntType(32), range(LANES)):
                    slowly = builder.insert_element(slowly, call(builder, name, builder.extract_element(x, lane)), lane)
        result = builder.phi(VECTOR)
        result.add_incoming(quickly, quick_block)
        result.add_incoming(slowly, slow_block)
        return result

    return generate


@compiled_as(_either("exp", _exp))
def exp(x: Lanes, quick: bool) -> Lanes:
    return np.exp(x)


@compiled_as(_either("expm1", _expm1))
def expm1(x: Lanes, quick: bool) -> Lanes:
    return np.expm1(x)


@compiled_as(_either("log1p", _log1p))
def log1p(x: Lanes, quick: bool) -> Lanes:
    return np.log1p(x)
