"""Draws the README's picture. From the project's folder: ``python docs/images/make_links.py``."""

from pathlib import Path

from statsmodels.datasets import macrodata

import causaltoolkit as toolkit

NAMES = {"realcons": "consumption", "realinv": "investment", "realgdp": "GDP", "unemp": "unemployment"}

economy = macrodata.load_pandas().data.rename(columns=NAMES)
figure = toolkit.run("auto", economy, columns=list(NAMES.values())).plot()
figure.set_size_inches(9.6, 4.2)
figure.savefig(Path(__file__).with_name("links.png"), dpi=100, bbox_inches="tight")
