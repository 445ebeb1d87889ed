"""Draws the pictures of the README and the tutorial: ``python docs/images/make_links.py``."""

from pathlib import Path

from statsmodels.datasets import macrodata

import causaltoolkit as toolkit

NAMES = {"realcons": "consumption", "realinv": "investment", "realgdp": "GDP", "unemp": "unemployment"}

economy = macrodata.load_pandas().data.rename(columns=NAMES)
result = toolkit.run("auto", economy, columns=list(NAMES.values()))
links = result.plot()
links.set_size_inches(9.6, 4.2)
response = result.plot("response", "consumption", "GDP", steps=8, cumulative=True, direct=True)
for name, figure in {"links.png": links, "response.png": response}.items():
    figure.savefig(Path(__file__).with_name(name), dpi=100, bbox_inches="tight")
