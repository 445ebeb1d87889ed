"""The module that shows each kind of answer. Each has `summary`, `file_table`, `drawing` and `page`."""

from types import ModuleType

from causaltoolkit.report import comparison_view, result_view, rolling_view
from causaltoolkit.results.answer import Answer
from causaltoolkit.results.comparison import Comparison
from causaltoolkit.results.result import Result
from causaltoolkit.results.rolling_windows import Rolling

VIEWS = {Result: result_view, Comparison: comparison_view, Rolling: rolling_view}


def view_of(answer: Answer) -> ModuleType:
    return VIEWS[type(answer)]
