"""Every built-in method passes the public checks."""

import pytest

import causaltoolkit as toolkit
from causaltoolkit.testing import CHECKS


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("method", toolkit.methods())
def test_contract(method, check):
    check(method)
