"""The reader notes the guesses that could surprise, and not what is obvious or was asked for."""

import numpy as np
import pytest

from causaltoolkit.data.reading.load import read


def notes(data, **options):
    return read(data, **options).attrs["notes"]


@pytest.mark.parametrize("name", ["time", "t", "Time (s)", "WEEK", "step", "index"])
def test_a_time_that_is_named_so_needs_no_note(clean, name):
    assert notes(clean.reset_index(drop=True).assign(**{name: np.arange(60)})) == []


def test_dates_need_no_note_under_any_name(clean, write):
    frame = clean.rename_axis("Overview").reset_index()
    assert notes(frame) == notes(write(frame.to_csv(index=False))) == []


@pytest.mark.parametrize("name", ["T", "T (K)", "dose", "wait_time"])
def test_numbers_that_might_be_a_variable_get_a_note_unless_they_were_named(clean, name):
    frame = clean.reset_index(drop=True).assign(**{name: 280.0 + np.arange(60)})
    assert notes(frame) == [f"Took {name!r} as the time, not as a variable."]
    assert notes(frame, time=name) == []


def test_runs_get_a_note_only_if_they_were_guessed(clean):
    frame = clean.assign(subject=np.repeat(["a", "b"], 30))
    assert notes(frame) == ["Took each 'subject' as a separate run: 2 runs."]
    assert notes(frame, group="subject") == []


@pytest.mark.parametrize("options", [{"time": "none"}, {"resample": "week"}])
def test_no_note_repeats_an_option(clean, options):
    assert notes(clean, **options) == []
