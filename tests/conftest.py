import os

# The tests run side by side, so each keeps to one core. This must happen before NumPy is imported.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from causaltoolkit import registry  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def forget_registered_methods(monkeypatch):
    """What one test registers, the next does not see."""
    monkeypatch.setattr(registry, "_loaded", dict(registry._loaded))
