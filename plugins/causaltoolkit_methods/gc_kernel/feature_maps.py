"""Explicit feature maps of the kernels, so that no Gram matrix of all rows is ever formed.

Both kernels are sums of products of functions of one coordinate. Those *factors* are computed once for
each variable, and serve every lag and every pair. A product's weight in the kernel falls quickly with its
degree, the sum of its factors' numbers, so limiting the rank means keeping the products of low degree.
"""

from collections import Counter
from functools import cache
from itertools import combinations_with_replacement
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from causaltoolkit.numerics.kernels import JITTER, principal_axes

GAUSSIAN_DEGREE = 5
LANDMARK_QUANTILES = np.r_[0, 0.005, 0.02, np.linspace(0.08, 0.92, 10), 0.98, 0.995, 1]

# A product of factors, as (coordinate, power) pairs.
Product = tuple[tuple[int, int], ...]


class Gaussian(NamedTuple):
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
        kernel = np.exp(-0.5 * ((column[observed, None] - landmarks) / self.width) ** 2)
        gram = np.exp(-0.5 * ((landmarks[:, None] - landmarks) / self.width) ** 2)
        means = kernel.mean(axis=0)
        mean = means @ np.linalg.solve(gram + JITTER * np.eye(len(gram)), means)
        kernel -= means
        axes, _ = principal_axes(kernel, gram)
        factors = np.zeros((self.degree, len(column)))
        factors[:, observed] = (axes[:, : -self.degree - 1 : -1] / np.sqrt(mean)).T @ kernel.T
        return factors

    def scale(self, product: Product) -> float:
        return 1.0


class Polynomial(NamedTuple):
    """The kernel ``(1 + x·x')^degree``."""

    degree: int

    def factors(self, column: np.ndarray) -> np.ndarray:
        return np.nan_to_num(column) ** np.arange(1, self.degree + 1)[:, None]

    def scale(self, product: Product) -> float:
        """The root of the product's multinomial coefficient."""
        powers = [power for _, power in product]
        return (factorial(self.degree) / prod(map(factorial, [*powers, self.degree - sum(powers)]))) ** 0.5


@cache
def _leading_products(degree: int, n_coordinates: int, n_needed: int, most: int) -> tuple[Product, ...]:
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


def product_features(kernel: Gaussian | Polynomial, added: list, given: list, most: int) -> np.ndarray:
    """Up to `most` features that involve an `added` coordinate, as (features, ..., rows).

    `added` and `given` hold each coordinate's factors. The first of `added` sets the shape.
    """
    factors = added + given
    products = _leading_products(kernel.degree, len(factors), len(added), most)
    # Written in place, which saves a tenth of the time on wide tables.
    features = np.empty((len(products), *factors[0].shape[1:]), factors[0].dtype)
    for feature, product in zip(features, products, strict=True):
        terms = [factors[coordinate][power - 1] for coordinate, power in product]
        scale = kernel.scale(product)
        if scale != 1 or len(terms) == 1:
            terms.append(scale)
        np.multiply(terms[0], terms[1], out=feature)
        for term in terms[2:]:
            feature *= term
    return features
