"""Where the special functions are sampled, and their exact values."""

from collections.abc import Callable

import mpmath as mp
import numpy as np

SAMPLES = 1000


def spread(rng: np.random.Generator, low: float, high: float) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), SAMPLES))


def deviations(rng: np.random.Generator) -> np.ndarray:
    """Distances from a distribution's mean, in standard deviations, out to the far tails."""
    return spread(rng, 0.01, 30) * rng.choice([-1, 1], SAMPLES)


def gamma_points(rng: np.random.Generator) -> list[np.ndarray]:
    a = spread(rng, 1e-4, 1e6)
    return [a, (a + 1) * np.exp(deviations(rng) / np.sqrt(a + 1))]


def beta_points(rng: np.random.Generator) -> list[np.ndarray]:
    a, b = spread(rng, 1e-4, 1e6), spread(rng, 1e-4, 1e6)
    odds = (a + 1) / (b + 1) * np.exp(deviations(rng) * np.sqrt(1 / (a + 1) + 1 / (b + 1)))
    return [a, b, np.minimum(odds / (1 + odds), 1 - 2.0**-24)]


def continued_fraction(first: mp.mpf, part: Callable) -> mp.mpf:
    """first + n1 / (d1 + n2 / (d2 + ...)), where part(k) gives nk and dk."""
    value, c, d, k = first, first, mp.mpf(0), 0
    while k < 2 or abs(c * d - 1) > 1e-45:
        k += 1
        numerator, denominator = part(k)
        c, d = denominator + numerator / c, 1 / (denominator + numerator * d)
        value *= c * d
    return value


def gamma_tails(a: mp.mpf, x: mp.mpf) -> tuple[mp.mpf, mp.mpf]:
    """The lower tail and the upper. mpmath's gammainc does not converge for a large a."""
    front = mp.exp(a * mp.log(x) - x - mp.loggamma(a))
    if x > a + 10:
        upper = front / continued_fraction(x + 1 - a, lambda k: (k * (a - k), x + 2 * k + 1 - a))
        return 1 - upper, upper
    lower = front / a * mp.hyper([1], [a + 1], x, maxterms=10**6, force_series=True)
    return lower, 1 - lower


def beta_lower_tail(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    """By the classical continued fraction, since mpmath's betainc fails for large a and b."""

    def part(k: int) -> tuple[mp.mpf, int]:
        m = k // 2
        return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k)), 1

    return x**a * (1 - x) ** b / (a * mp.beta(a, b) * continued_fraction(mp.mpf(1), part))


def betainc(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_lower_tail(b, a, 1 - x)
    return beta_lower_tail(a, b, x)


def zeta(x: mp.mpf, q: mp.mpf) -> mp.mpf:
    # mpmath bounds the absolute error only.
    with mp.extradps(int(max(0, x * mp.log10(q)))):
        return mp.zeta(x, q)


def polygamma(n: mp.mpf, x: mp.mpf) -> mp.mpf:
    return (-1) ** (n + 1) * mp.factorial(n) * zeta(n + 1, x)


def lgamma(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x).real


def positive(rng: np.random.Generator) -> list[np.ndarray]:
    return [np.concatenate([spread(rng, 1e-30, 1e30), rng.uniform(0, 12, SAMPLES)])]


def negative(rng: np.random.Generator) -> list[np.ndarray]:
    return [-spread(rng, 0.01, 100)]


def fractions(rng: np.random.Generator) -> list[np.ndarray]:
    return [np.concatenate([spread(rng, 1e-12, 1), 1 - spread(rng, 1e-16, 1)])]


def orders(rng: np.random.Generator) -> list[np.ndarray]:
    return [np.floor(spread(rng, 1, 50)), spread(rng, 1e-3, 1e4)]


def zeta_points(rng: np.random.Generator) -> list[np.ndarray]:
    return [1 + spread(rng, 1e-6, 49), spread(rng, 1e-3, 1e4)]


# The op, the range in words, its sampler, its exact value, and the float64 bound that tests hold.
ROWS = [
    ("lgamma", "1e-30 to 1e30", positive, lgamma, 4),
    ("lgamma", "−100 to 0", negative, lgamma, 0),
    ("digamma", "1e-30 to 1e30", positive, mp.digamma, 4),
    ("digamma", "−100 to 0", negative, mp.digamma, 0),
    ("erfinv", "1e-12 to 1", fractions, mp.erfinv, 4),
    ("polygamma", "n to 50, x 1e-3 to 1e4", orders, polygamma, 16),
    ("zeta", "x to 50, q 1e-3 to 1e4", zeta_points, zeta, 16),
    ("gammainc", "a 1e-4 to 1e6", gamma_points, lambda a, x: gamma_tails(a, x)[0], 128),
    ("gammaincc", "a 1e-4 to 1e6", gamma_points, lambda a, x: gamma_tails(a, x)[1], 128),
    ("betainc", "a, b 1e-4 to 1e6", beta_points, betainc, 128),
]
