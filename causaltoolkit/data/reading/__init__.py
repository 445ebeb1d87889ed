"""The stages behind `load`.

1. `files` (with `header`) and `objects` turn each input into a `Table` of named columns.
2. `recording` gives the columns their roles, with `numbers`, `dates`, `time_column`, `runs` and `layouts`.
3. `combine` joins or stacks several recordings.
4. `steps` counts time in whole steps.
"""
