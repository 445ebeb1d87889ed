"""Simulated time series whose causal links are known.

`inputs` move the `dynamics`, `nuisance` is laid over the values, and `sensors` record them.
`world`, `driven`, `shared_drivers` and `courses` join these parts into families of systems, which `scenarios`
mixes for each learned method.
"""
