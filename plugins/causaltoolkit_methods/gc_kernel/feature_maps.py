"""Kernels as explicit features, so that no Gram matrix of all rows is ever formed.

Both kernels are sums of products of functions of one coordinate. Those *factors* are computed once for
each variable, and serve every lag and every pair. A product's weight in the kernel falls quickly with its
degree, the sum of its factors' numbers, so limiting the rank means keeping the products of low degree.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np

from causaltoolkit.numerics.kernels import JITTER, principal_axes

GAUSSIAN_DEGREE = 5
LANDMARK_QUANTILES = np.r_[0, 0.005, 0.02, np.linspace(0.08, 0.92, 10), 0.98, 0.995, 1]

# A product of factors, as (coordinate, power) pairs.
Product = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Gaussian:
    """The product over coordinates of ``1 + k``, where k is the centred Gaussian kernel over its mean.

    It spans the same functions as the usual Gaussian kernel and a constant. Centring each coordinate
    tells apart the functions that involve the cause from those that do not.
    """

    width: float
    degree: int = GAUSSIAN_DEGREE

    def factors(self, column: np.ndarray) -> np.ndarray:
        """The leading eigenfunctions, by Nyström's method, as (degree, rows); 0 where a value is missing."""
        observed = ~np.isnan(column)
        landmarks = np.quantile(column[observed], LANDMARK_QUANTILES)
        kernel = self._between(column[observed], landmarks)
        gram = self._between(landmarks, landmarks)
        means = kernel.mean(axis=0)
        mean = means @ np.linalg.solve(gram + JITTER * np.eye(len(gram)), means)
        kernel -= means
        axes, _ = principal_axes(kernel, gram)
        factors = np.zeros((self.degree, len(column)))
        factors[:, observed] = (axes[:, : -self.degree - 1 : -1] / np.sqrt(mean)).T @ kernel.T
        return factors

    def scale(self, product: Product) -> float:
        return 1.0

    def _between(self, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * ((values[:, None] - others) / self.width) ** 2)


@dataclass(frozen=True)
class Polynomial:
    """The kernel ``(1 + x·x')^degree``."""

    degree: int

    def factors(self, column: np.ndarray) -> np.ndarray:
        return np.nan_to_num(column) ** np.arange(1, self.degree + 1)[:, None]

    def scale(self, product: Product) -> float:
        """The root of the product's multinomial coefficient."""
        powers = [power for _, power in product]
        return (factorial(self.degree) / prod(map(factorial, [*powers, self.degree - sum(powers)]))) ** 0.5


Kernel = Gaussian | Polynomial


@cache
def leading_products(degree: int, n_coordinates: int, n_needed: int, most: int) -> tuple[Product, ...]:
    """Up to `most` products that involve one of the first `n_needed` coordinates.

    They come by degree, with each further coordinate counted as half a degree more.
    """
    products: list[Product] = []
    for total in range(1, degree + 1):
        if len(products) > 4 * most:
            break
        for chosen in combinations_with_replacement(range(n_coordinates), total):
            if chosen[0] < n_needed:
                products.append(tuple(Counter(chosen).items()))
    products.sort(key=lambda product: sum(power + 0.5 for _, power in product))
    return tuple(products[:most])


def multiply(kernel: Kernel, factors: list[np.ndarray], products: tuple[Product, ...]) -> np.ndarray:
    """The features, as (products, ..., rows), from each coordinate's `factors`; the first sets the shape."""
    features = np.empty((len(products), *factors[0].shape[1:]), factors[0].dtype)
    for feature, product in zip(features, products, strict=True):
        terms: list = [factors[coordinate][power - 1] for coordinate, power in product]
        if (scale := kernel.scale(product)) != 1 or len(terms) == 1:
            terms.append(scale)
        np.multiply(terms[0], terms[1], out=feature)
        for term in terms[2:]:
            feature *= term
    return features
