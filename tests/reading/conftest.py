import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def clean():
    """Sixty days of two variables, with values above 1,000 and below 0."""
    rng = np.random.default_rng(0)
    values = {"rain": rng.normal(size=60).round(1), "Débit": rng.normal(1200, 400, 60).round(2)}
    return pd.DataFrame(values, index=pd.date_range("2023-01-01", periods=60, name="date"))


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
