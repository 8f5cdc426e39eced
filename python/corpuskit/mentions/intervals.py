"""The 95% interval of a proportion of mentions that are correlated within documents.

It is Wilson's (1927) interval at the effective sample size of a cluster sample, with Student's t in
place of the normal quantile (Korn and Graubard 1998). The module uses only the standard library,
because importing NumPy and SciPy takes as long as counting 200 MB.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

#: The minimum effective number of units at which their size is used.
MIN_UNIT_COUNT = 10
#: The minimum ratio of the variance to that of independent mentions.
_MIN_DESIGN_EFFECT = 0.5
_Z = NormalDist().inv_cdf(0.975)


def compute_t_quantile(degrees_of_freedom: float) -> float:
    """Return the 97.5% quantile of Student's t (Abramowitz and Stegun 1964, 26.7.5)."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))


def compute_interval(
    male: int, female: int, squares_by_level: Sequence[Sequence[int]]
) -> tuple[float, float]:
    """Return the interval of `male / (male + female)`, whose denominator must be positive.

    `squares_by_level` has Σm², Σmf and Σf² over the sampling units of each size, from clusters to
    documents. The largest size with `MIN_UNIT_COUNT` effective units (Kish 1965) is used.
    """
    total = male + female
    for male_squares, products, female_squares in squares_by_level:
        unit_count = total**2 / (male_squares + 2 * products + female_squares)
        if unit_count >= MIN_UNIT_COUNT:
            break
    # With one gender or one unit, each unit counts as one observation.
    size = unit_count
    if male and female and unit_count > 1:
        # total² · Σ(m − pt)², in exact integers.
        residuals = female**2 * male_squares - 2 * male * female * products
        residuals += male**2 * female_squares
        estimate = male * female * total**2 / max(residuals, 1) * (1 - 1 / unit_count)
        # The variance is estimated mainly from the units that contain the rarer gender.
        degrees_of_freedom = min(male**2 / male_squares, female**2 / female_squares)
        estimate *= (_Z / compute_t_quantile(degrees_of_freedom)) ** 2
        size = min(max(estimate, unit_count), total / _MIN_DESIGN_EFFECT)
    proportion = male / total
    center = size * proportion + _Z**2 / 2
    margin = _Z * sqrt(size * proportion * (1 - proportion) + _Z**2 / 4)
    low, high = (center - margin) / (size + _Z**2), (center + margin) / (size + _Z**2)
    return (low if male else 0.0), (high if female else 1.0)
