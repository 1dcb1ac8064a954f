"""Measures the built package against mpmath: prints the tables of docs/accuracy.md, and rewrites
tests/fixtures/accuracy.jsonl. Given names of ops, it does so for them alone.

Needs NumPy 2 with an 80-bit long double, SciPy and mpmath.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import elementary
import mpmath as mp
import numpy as np
import special

FOLDER = Path(__file__).resolve().parent
FIXTURE = FOLDER.parents[1] / "tests/fixtures/accuracy.jsonl"
DTYPES = [np.dtype("float32"), np.dtype("float64")]
ELEMENTARY_BOUND = 4
WORST_SCREENED, OTHERS_CHECKED = 500, 3000
WORST_RECORDED, OTHERS_RECORDED = 4, 16


@dataclass
class Point:
    arguments: np.ndarray
    actual: np.floating
    exact: mp.mpf
    scale: mp.mpf  # the number whose ulp is the unit

    def __post_init__(self) -> None:
        limits = np.finfo(self.actual.dtype)
        self.rounded = self.actual.dtype.type(float(self.exact))
        size = min(max(abs(self.scale), float(limits.tiny)), mp.mpf(float(limits.max)))
        self.exponent = mp.frexp(mp.mpf(size))[1] - 1 - limits.nmant
        self.error = (
            0
            if np.isinf(self.rounded) and self.actual == self.rounded
            else abs(self.ulps_above(self.actual))
        )

    def ulps_above(self, value: np.floating) -> float:
        return (
            np.inf
            if np.isnan(value)
            else float(mp.ldexp(self.exact - float(value), -self.exponent))
        )

    def __str__(self) -> str:
        rest = round(self.ulps_above(self.rounded), 2)
        return " ".join(map(str, [*self.arguments, self.rounded, self.exponent, rest]))


def evaluate(name: str, arguments: np.ndarray) -> np.ndarray:
    command = ["node", FOLDER / "evaluate.js", name, arguments.dtype.name, str(len(arguments))]
    return np.frombuffer(
        subprocess.check_output(command, input=arguments.tobytes()), arguments.dtype
    )


def exact_points(
    arguments: np.ndarray, actual: np.ndarray, exact: Callable, scale: np.ndarray | None = None
) -> list[Point]:
    values = [exact(*map(mp.mpf, point)) for point in arguments.T.tolist()]
    scales = values if scale is None else map(mp.mpf, scale.astype(float).tolist())
    return [Point(*fields) for fields in zip(arguments.T, actual, values, scales, strict=True)]


def measure_elementary(
    dtype: np.dtype, name: str, sampler: Callable, rough: Callable, exact: Callable
) -> list[Point]:
    """Screens millions of points in long double, and takes the worst and some others to mpmath."""
    rng = np.random.default_rng(1)
    arguments = np.array(sampler(rng, dtype)).astype(dtype)
    actual = evaluate(name, arguments)
    expected = rough(*arguments.astype(np.longdouble))
    rounded = expected.astype(dtype)

    is_special = ~np.isfinite(rounded) | (expected == 0) | ~np.isfinite(arguments).all(axis=0)
    is_special |= (arguments == 0).any(axis=0)
    unit = np.spacing(np.minimum(np.abs(rounded), np.finfo(dtype).max / 1.5))
    is_near = (actual == rounded) | (np.abs(actual - expected) <= ELEMENTARY_BOUND * unit)
    is_right = np.where(
        np.isnan(rounded), np.isnan(actual), is_near & (np.signbit(actual) == np.signbit(rounded))
    )
    if name != "erfc" or dtype == np.float32:  # SciPy's erfc flushes subnormal results to 0
        wrong = arguments.T[is_special & ~is_right]
        assert len(wrong) == 0, f"{name} of {dtype} is wrong at {wrong[:5]}"

    scale = None
    if name == "logaddexp" and dtype == np.float64:  # the exception in docs/accuracy.md
        larger = arguments.max(axis=0)
        scale = np.where(larger < 0, np.maximum(np.abs(expected), expected - larger), expected)
        unit = np.spacing(np.abs(scale).astype(dtype))
    ordinary = np.flatnonzero(~is_special)
    ranked = ordinary[np.argsort((np.abs(actual - expected) / unit)[ordinary])]
    chosen = np.concatenate([rng.choice(ordinary, OTHERS_CHECKED), ranked[-WORST_SCREENED:]])
    return exact_points(
        arguments[:, chosen], actual[chosen], exact, None if scale is None else scale[chosen]
    )


def measure_special(dtype: np.dtype, name: str, sampler: Callable, exact: Callable) -> list[Point]:
    rng = np.random.default_rng(1)
    arguments = rng.permutation(np.array(sampler(rng)).astype(dtype), axis=1)
    return exact_points(arguments, evaluate(name, arguments), exact)


def worst(points: list[Point]) -> str:
    return f"{max(point.error for point in points):.2f}" if points else ""


def record(name: str, bound: int, points: list[Point]) -> str:
    finite = [point for point in points if np.isfinite(point.rounded)]
    chosen = (
        sorted(finite, key=lambda point: point.error)[-WORST_RECORDED:] + finite[:OTHERS_RECORDED]
    )
    dtype = points[0].actual.dtype.name
    return json.dumps({"name": name, "dtype": dtype, "bound": bound, "points": [*map(str, chosen)]})


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main(names: list[str]) -> None:
    mp.mp.dps = 70
    np.seterr(all="ignore")
    lines = FIXTURE.read_text().splitlines() if names else []
    lines = [line for line in lines if json.loads(line)["name"] not in names]
    print_row("Function", "float32", "float64")
    for name, *rest in elementary.ROWS:
        if names and name not in names:
            continue
        measured = [measure_elementary(dtype, name, *rest) for dtype in DTYPES]
        print_row(f"`{name}`", *map(worst, measured))
        lines += [record(name, ELEMENTARY_BOUND, points) for points in measured]

    print_row("Function", "Range", "float32", "float64 median", "worst", "worst below 1e-20")
    for name, words, sampler, exact, bound in special.ROWS:
        if names and name not in names:
            continue
        single, double = (measure_special(dtype, name, sampler, exact) for dtype in DTYPES)
        median = f"{np.median([point.error for point in double]):.2f}"
        near = [point for point in double if abs(point.exact) >= 1e-20]
        far = [point for point in double if abs(point.exact) < 1e-20]
        print_row(f"`{name}`", words, worst(single), median, worst(near), worst(far))
        if bound:
            lines += [record(name, 1, single), record(name, bound, near)]

    FIXTURE.write_text("\n".join(sorted(lines)) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
