"""The harness: ``python -m causaltoolkit.bench --suite NAME``.

Data sets (`data_sets`), methods (`entrants`) and `metrics` know nothing of each other. The `runner` saves
each method's answers on each data set as one of the `cells`. A `suite` says which metric of which cells
stands in which table.
"""
