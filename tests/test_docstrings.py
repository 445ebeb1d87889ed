"""``help()`` is a manual: every example in a docstring runs, and everything public has one."""

import doctest
import inspect
import pkgutil
from dataclasses import fields
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import causaltoolkit as toolkit
import causaltoolkit_methods

MODULES = [
    module.name
    for package in (toolkit, causaltoolkit_methods)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if not module.name.endswith("__main__")
]
ANSWERS = (toolkit.Result, toolkit.Comparison, toolkit.Rolling)
PUBLIC = {name: getattr(toolkit, name) for name in toolkit.__all__ if name != "hookimpl"} | {
    f"{kind.__name__}.{name}": member
    for kind in ANSWERS
    for name, member in inspect.getmembers(kind)
    if not name.startswith("_")
}


@pytest.fixture(scope="module")
def known_names():
    """What the examples take as given: the usual imports, and what the example of `Result` defines."""
    names = {"np": np, "pd": pd}
    for example in doctest.DocTestParser().get_examples(toolkit.Result.__doc__):
        exec(example.source, names)
    return names


@pytest.mark.parametrize("name", ["causaltoolkit", *MODULES])
def test_examples_run(name, known_names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        if error.name.startswith("causaltoolkit"):
            raise
        pytest.skip(f"needs {error.name}")
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(module, globs=known_names | vars(module), optionflags=flags).failed == 0


@pytest.mark.parametrize("name", PUBLIC)
def test_everything_public_has_an_example(name):
    assert "Examples\n--------\n" in inspect.getdoc(PUBLIC[name])


def test_help_on_run_lists_every_option():
    names = {option.name for option in fields(toolkit.Options) + fields(toolkit.DataOptions)} - {"extra"}
    assert all(f"\n{name} : " in inspect.getdoc(toolkit.run) for name in names)


def test_the_signature_of_run_has_every_option_with_its_default():
    declared = {
        option.name: option.default for option in fields(toolkit.Options) + fields(toolkit.DataOptions)
    }
    del declared["extra"]
    parameters = inspect.signature(toolkit.run).parameters.values()
    assert {one.name: one.default for one in parameters if one.kind is one.KEYWORD_ONLY} == declared
