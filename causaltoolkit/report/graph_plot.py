"""The links as arrows between boxes. A point is a complex number, in inches."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from causaltoolkit.effects.responses import user_scale
from causaltoolkit.report.canvas import BLUE, INK, MUTED, ORANGE, PLAIN_LEGEND, inches, wrapped
from causaltoolkit.report.graph_layout import MAX_ON_CIRCLE, places
from causaltoolkit.report.grid_plots import Strength
from causaltoolkit.report.result_view import notable_same_step
from causaltoolkit.results.result import Result
from causaltoolkit.results.tables import known_lags

MAX_ARROWS, MAX_DASHES = 150, 15
SIGNS = {1: (BLUE, "positive"), -1: (ORANGE, "negative"), 0: (INK, "no single sign")}
WIDTHS = {"evidence": "evidence", "effect": "size of effect"}
DASHED: dict[str, Any] = {"color": MUTED, "linestyle": (0, (2, 3))}
PALE: dict[str, Any] = {"alpha": 0.35}
# Where on an arrow its label may go, best first.
ALONG = np.array([0.46, 0.39, 0.54, 0.32, 0.61, 0.25, 0.68, 0.75, 0.15, 0.85])


def draw_graph(
    axes: Axes, result: Result, shown: np.ndarray, labels: list[str], side: float, width: str
) -> None:
    """Draw the `shown` columns on axes about `side` inches wide. Among many, leave out the unlinked."""
    links = result.description.links
    found, is_marked = links["adjacency"], links["possibly_confounded"]
    strength = Strength.of(links).values if width == "evidence" else _sizes(result)
    arrows = shown[np.argwhere(found[np.ix_(shown, shown)])]
    arrows = arrows[np.argsort(-links["scores"][tuple(arrows.T)], kind="stable")][:MAX_ARROWS]
    column = {result.names[index]: index for index in shown}
    together = notable_same_step(result)[["first", "second"]]
    together = together[together.isin(list(column)).all(axis=1)].head(MAX_DASHES)
    dashes = np.array([[column[a], column[b]] for a, b in together.to_numpy()], dtype=int).reshape(-1, 2)
    drawn = shown if len(shown) <= MAX_ON_CIRCLE else np.union1d(arrows, dashes)
    lags = np.nan_to_num(known_lags(links)[tuple(arrows.T)], nan=-1).astype(int)
    about_lags = "; number: lag" if (lags >= 0).any() and len(drawn) > MAX_ON_CIRCLE else ""
    if about_lags and np.ptp(lags) == 0:  # say it once, not on every arrow
        about_lags, lags = f"; all at lag {lags[0]}", np.full_like(lags, -1)
    axes.set_title(_title(len(arrows), int(found.sum()), WIDTHS[width] + about_lags))
    axes.set_axis_off()
    if len(drawn) == 0:
        return

    joined = np.searchsorted(drawn, np.vstack([arrows, dashes]))
    names = [labels[index] for index in np.searchsorted(shown, drawn)]
    diagram = _Diagram(axes, places(len(drawn), joined, side), names, side)
    for first, second in joined[len(arrows) :]:
        diagram.connect(first, second, (0, 0.25, -0.25), arrowstyle="-", **DASHED)
    signs = np.sign(links["signs"][tuple(arrows.T)])
    for (cause, effect), (start, end), sign, lag in zip(arrows, joined, signs, lags, strict=False):
        # The two arrows of a two-way link bend to their own right, and so away from each other.
        bends = (0.16, 0.3, 0.45) if found[effect, cause] else (0.14, -0.14, 0.3, -0.3, 0.45, -0.45)
        look = {"color": SIGNS[sign][0]} | (PALE if is_marked[cause, effect] else {})
        diagram.arrow(start, end, bends, strength[cause, effect], look, lag)

    looks = [SIGNS[sign] for sign in SIGNS if sign in signs and signs.any()]
    key = [Line2D([], [], color=colour, lw=2, label=label) for colour, label in looks]
    if is_marked[tuple(arrows.T)].any():
        key.append(Line2D([], [], color=INK, lw=2, label="pale: or a shared driver", **PALE))
    if len(dashes):
        key.append(Line2D([], [], label="same step", **DASHED))
    if key:
        axes.legend(
            handles=key,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=2 if len(key) > 3 else 3,
            **PLAIN_LEGEND,
        )


def _sizes(result: Result) -> np.ndarray:
    """Each link's total, or else its peak, in standard deviations and as a share of the largest."""
    links, scales = result.description.links, np.array([*map(user_scale, result.description.fitted().units)])
    sizes = np.nan_to_num(abs(np.where(np.isnan(links["total"]), links["estimate"], links["total"])))
    sizes *= scales[links["cause_column"]] / scales[links["effect_column"]]
    return sizes / (sizes.max() or 1)


def _title(drawn: int, found: int, about: str) -> str:
    if not found:
        return "No links found"
    which = "Links" if drawn == found else f"{drawn} of {found:,} links"
    return f"{which} (width: {about})"


class _Diagram:
    """Boxes at fixed points, and curves and their labels that keep clear of them."""

    def __init__(self, axes: Axes, points: np.ndarray, labels: list[str], side: float) -> None:
        self.axes, self.points, self.taken = axes, points, [*points]
        self.scale = float(np.interp(len(points), [4, 8, 30, 100], [1, 0.9, 0.8, 0.65]))
        # Short names can be larger.
        size = min(10 * self.scale * max(1, 0.75 / inches([*labels, "x"], 10)), 10)
        style = {"boxstyle": "round,pad=0.35", "facecolor": "#f3f5f8", "edgecolor": MUTED, "linewidth": 0.8}
        # Boxes go below the arrows: a box learns its size as it is drawn, and arrows stop at its edge.
        self.boxes = [
            self._write(point, label, size=size, bbox=style, zorder=0.5).get_bbox_patch()
            for point, label in zip(points, wrapped(labels, 20 if len(points) <= 4 else 14), strict=True)
        ]
        axes.set(xlim=(-side / 2, side / 2), ylim=(points.imag.min() - 0.5, points.imag.max() + 0.5))
        axes.set_aspect("equal")

    def arrow(
        self, start: int, end: int, bends: tuple[float, ...], weight: float, look: dict[str, Any], lag: int
    ) -> None:
        width, head = self.scale**2 * (0.8 + 2.6 * weight), self.scale * (11 + 6 * weight)
        sizes = {"linewidth": width, "mutation_scale": head}
        spots = self.connect(start, end, bends, arrowstyle="-|>", joinstyle="miter", **sizes, **look)
        if lag >= 0:
            text = f"lag {lag}" if len(self.points) <= MAX_ON_CIRCLE else str(lag)
            spot = spots[_room(spots, np.array(self.taken)).clip(max=0.3 * self.scale).argmax()]
            self.taken.append(spot)
            backing = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": "none"}
            self._write(spot, text, size=max(9 * self.scale, 7), color=look["color"], bbox=backing)

    def connect(self, start: int, end: int, bends: tuple[float, ...], **style: Any) -> np.ndarray:
        """Join two boxes with the first of the `bends` that misses the others; return points on it."""
        a, b = self.points[start], self.points[end]
        control = (a + b) / 2 - 1j * np.array(bends)[:, None] * (b - a)
        curves = (1 - ALONG) ** 2 * a + 2 * ALONG * (1 - ALONG) * control + ALONG**2 * b
        best = _room(curves, np.delete(self.points, [start, end])).min(axis=1).clip(max=0.3).argmax()
        ends = {"patchA": self.boxes[start], "patchB": self.boxes[end], "shrinkA": 1, "shrinkB": 2}
        line = FancyArrowPatch(_xy(a), _xy(b), connectionstyle=f"arc3,rad={bends[best]}", **ends, **style)
        self.axes.add_artist(line).set(in_layout=False, clip_on=False)
        return curves[best]

    def _write(self, point: complex, text: str, **style: Any) -> Any:
        return self.axes.text(*_xy(point), text, ha="center", va="center", in_layout=False, **style)


def _room(points: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    """Each point's distance from the nearest obstacle. Text is wide, so sideways counts for less."""
    apart = points[..., None] - obstacles
    return np.hypot(apart.real / 1.8, apart.imag).min(axis=-1, initial=np.inf)


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
