"""Figures with 95% intervals, and the verdicts on them."""

import math
import statistics
from collections import namedtuple

# Student's t at 97.5%, by degrees of freedom. The last is a little wide for any more.
T_VALUES = (12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.2, 2.18, 2.16, 2.14, 2.13)

Verdict = namedtuple("Verdict", "figure target met")


class Estimate:
    """The mean of independent rounds."""

    def __init__(self, values):
        values = list(values)
        self.mean = statistics.mean(values)
        t_value = T_VALUES[min(len(values) - 1, len(T_VALUES)) - 1]
        self.margin = t_value * statistics.stdev(values) / math.sqrt(len(values))

    def __format__(self, spec):
        return f"{self.mean:{spec}} ± {self.margin:{spec}}"


def ratio(numerators, denominators):
    """Within each round, since both sides of one meet the same spell of the machine."""
    return Estimate(top / bottom for top, bottom in zip(numerators, denominators))


def at_most(estimate, limit, figure, target):
    """The mean decides. Where the interval takes in the limit, the verdict says so."""
    if abs(estimate.mean - limit) < estimate.margin:
        target += "; the interval includes it"
    return Verdict(figure, target, estimate.mean <= limit)


def rotated(items, turn):
    items = list(items)
    return items[turn % len(items) :] + items[: turn % len(items)]


def require(condition, complaint):
    if not condition:
        raise SystemExit(f"the measurement is void: {complaint}")
