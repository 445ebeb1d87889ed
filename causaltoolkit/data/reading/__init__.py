"""The stages behind `load`.

1. `files` (with `header`) and `objects` turn each input into a `Table` of named columns.
2. `recording` gives the columns their roles (`time_column`, `runs`, `variables`) and orders the rows;
   `layouts` turns long and transposed tables round first.
3. `combine` joins or stacks several recordings.
4. `steps` counts time in whole steps.

`numbers`, `dates`, `calendar`, `counters` and `names` interpret cells and names for all of these.
"""
