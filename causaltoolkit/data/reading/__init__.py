"""Data import: the stages behind `load`.

1. Each input becomes a `RawTable`: `objects`, or `files` with `delimited` and `header`.
2. `roles` makes a `Recording` of it, with `layouts`, `time_column`, `runs`, `variables`, `categories`
   and `order`.
3. `combine`, with `align`, joins or stacks several recordings.
4. `steps` counts time in whole steps.

`numbers`, `dates`, `calendar`, `counters` and `names` interpret cells and names for all of these.
"""
