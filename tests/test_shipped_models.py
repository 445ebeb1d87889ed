from importlib import import_module

import numpy as np
import pytest

from causaltoolkit.learning.fingerprint import preparation_fingerprint
from causaltoolkit.learning.model_file import shipped_model


@pytest.mark.parametrize("method", ["auto", "sigc", "sigc_tri", "rcc"])
def test_the_model_was_trained_through_todays_preparation(method):
    model = shipped_model(import_module(f"causaltoolkit_methods.{method}").__file__)
    message = f"The preparation has changed. Retrain with: causaltoolkit train {method}"
    np.testing.assert_allclose(
        model.recipe["preparation"], preparation_fingerprint(), atol=0.005, err_msg=message
    )
