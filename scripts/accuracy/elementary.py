"""Where the elementary functions are sampled, and their values in long double and in mpmath."""

from collections.abc import Callable

import mpmath as mp
import numpy as np
import scipy.special

GROUP = 200_000


def any_floats(rng: np.random.Generator, dtype: np.dtype) -> np.ndarray:
    """Every bit pattern is as likely as any other."""
    return np.frombuffer(rng.bytes(GROUP * dtype.itemsize), dtype)


def magnitudes(rng: np.random.Generator, low: float, high: float) -> np.ndarray:
    """Of either sign, with exponents spread evenly."""
    return np.exp2(rng.uniform(low, high, GROUP)) * rng.choice([-1, 1], GROUP)


def edges(dtype: np.dtype) -> np.ndarray:
    limits = np.finfo(dtype)
    values = [0, limits.smallest_subnormal, limits.tiny, 1, limits.max, np.inf, np.nan]
    return np.array([*values, *np.negative(values)])


def unary_points(rng: np.random.Generator, dtype: np.dtype) -> list[np.ndarray]:
    limits = np.finfo(dtype)
    exponents = np.array(
        [limits.maxexp, limits.maxexp + 1, -limits.minexp, limits.nmant - limits.minexp]
    )
    overflows = [*exponents, *exponents * np.log(2), *np.sqrt(exponents * np.log(2))]
    groups = [
        edges(dtype),
        any_floats(rng, dtype),
        any_floats(rng, dtype),
        magnitudes(rng, -30, 30),
        magnitudes(rng, -4, 10),
        magnitudes(rng, -3, 3),
        magnitudes(rng, limits.minexp - limits.nmant, limits.minexp + 2),
        rng.uniform(-2, 2, GROUP),
        rng.choice([-1, 1], GROUP) + magnitudes(rng, -limits.nmant, -1),
        rng.choice(overflows, GROUP) * rng.choice([-1, 1], GROUP) + magnitudes(rng, -20, 2),
        np.round(magnitudes(rng, 0, 40)) * np.pi / 2,
    ]
    return [np.concatenate(groups)]


def binary_points(rng: np.random.Generator, dtype: np.dtype) -> list[np.ndarray]:
    x = any_floats(rng, dtype).astype(np.float64)
    # Powers of every size, from bases of every size and from bases near 1.
    logs = np.log(np.abs(any_floats(rng, dtype)))
    bases = [np.abs(x), 1 + magnitudes(rng, -20, -1), rng.uniform(0.7, 1.42, GROUP)]
    groups = [
        [grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype))],
        [x, any_floats(rng, dtype)],
        [x, x * magnitudes(rng, -3, 3)],
        [magnitudes(rng, -4, 4), magnitudes(rng, -4, 4)],
        [magnitudes(rng, -2, 2), magnitudes(rng, -2, 2)],
        [magnitudes(rng, -60, 2), magnitudes(rng, 0, 7)],
        [magnitudes(rng, -2, 3), np.round(magnitudes(rng, 0, 9))],
        [rng.uniform(-2, 2, GROUP), rng.uniform(-2, 2, GROUP)],
        *([base, logs / np.log(base)] for base in bases),
    ]
    return list(np.concatenate(groups, axis=1))


def logaddexp(x: mp.mpf, y: mp.mpf) -> mp.mpf:
    return max(x, y) + mp.log1p(mp.exp(max(-abs(x - y), -2000)))


def in_double(function: np.ufunc) -> Callable:
    return lambda x: function(x.astype(np.float64))


SHARED_NAMES = (
    "exp expm1 log log1p log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
)

# The op, its sampler, its value in long double, and its exact value.
ROWS = [
    *((name, unary_points, getattr(np, name), getattr(mp, name)) for name in SHARED_NAMES.split()),
    ("exp2", unary_points, np.exp2, lambda x: 2**x),
    ("log2", unary_points, np.log2, lambda x: mp.log(x, 2)),
    ("rsqrt", unary_points, lambda x: 1 / np.sqrt(x), lambda x: 1 / mp.sqrt(x)),
    ("cbrt", unary_points, np.cbrt, lambda x: mp.sign(x) * mp.cbrt(abs(x))),
    ("sigmoid", unary_points, lambda x: 1 / (1 + np.exp(-x)), mp.sigmoid),
    ("softplus", unary_points, lambda x: np.logaddexp(x, 0), lambda x: logaddexp(x, 0)),
    ("erf", unary_points, in_double(scipy.special.erf), mp.erf),
    ("erfc", unary_points, in_double(scipy.special.erfc), mp.erfc),
    ("pow", binary_points, np.power, mp.power),
    ("atan2", binary_points, np.atan2, mp.atan2),
    ("hypot", binary_points, np.hypot, mp.hypot),
    ("logaddexp", binary_points, np.logaddexp, logaddexp),
]
