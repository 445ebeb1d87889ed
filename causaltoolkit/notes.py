"""A remark for the user that code can also read."""

from __future__ import annotations

from collections.abc import Iterable


class Note(str):
    """A sentence that knows what it is about, so that no code has to search or compare its words.

    Attributes
    ----------
    kind
        A short name for what happened, such as ``"set aside"``. Notes of one kind can stand for one another.
    columns
        The names of the variables that it concerns.
    times
        The moments that it concerns, as users would write them.
    """

    kind: str
    columns: tuple[str, ...]
    times: tuple[str, ...]

    def __new__(
        cls, text: str, kind: str = "", columns: Iterable[str] = (), times: Iterable[str] = ()
    ) -> Note:
        note = super().__new__(cls, text)
        note.kind, note.columns, note.times = kind, tuple(columns), tuple(times)
        return note
