"""Numerical building blocks that any method may use: arrays in, arrays out.

Unless a docstring says otherwise, time runs along the last axis, so that each series is contiguous.

Every regression on lagged values is made of the same parts:

- `time_axis` lays out runs and gaps so that a shift is a lag, and `lags` takes the lagged values;
- `lag_regression` gives the Gram matrix of a vector autoregression, with any exogenous terms;
- `least_squares` fits a Gram matrix, with Wald tests, AIC, weights, and robust or clustered covariance;
- `selection` is forward selection, which `screening` runs over lags; `delays` scans for long delays.
"""
