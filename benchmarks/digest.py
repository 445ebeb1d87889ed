"""The manual's accuracy tables: a few columns each, picked from the harness's full tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from causaltoolkit.bench.entrants import BASELINE
from causaltoolkit.bench.markdown import grid
from causaltoolkit.bench.scoreboard import Scoreboard
from causaltoolkit.bench.suite import ScoreTable

PEERS = {
    "statsmodels_var": "statsmodels' VAR",
    "pcmci": "PCMCI",
    "pcmci_plus": "PCMCI+",
    "pcmci_cmiknn": "PCMCI with CMIknn",
    "varlingam": "VARLiNGAM",
}
LEAST_LEAD = 0.02  # a smaller difference is not listed as a loss
UNDEFINED = "–"


@dataclass(frozen=True)
class Figure:
    """One column of a table of the harness or, with `combine`, all of its columns in one number.

    `sense` is 1 if more is better, -1 if less is, and 0 for a figure that cannot be judged alone.
    """

    suite: str
    table: str
    column: str = ""
    sense: int = 1
    combine: Callable[[list[float]], float] | None = None
    is_optional: bool = False


@dataclass(frozen=True)
class Digest:
    """A row for each method that has all `figures`. `published` adds the rows of others' figures."""

    topic: str
    figures: Mapping[str, Figure]
    published: Sequence[str] = field(default_factory=tuple)
    shows_baseline: bool = False


def _lengths(kind: str) -> dict[str, Figure]:
    return {f"T={length}": Figure("synthetic", kind, f"T={length}") for length in (20, 42, 70, 100, 250)}


def _five(table: str) -> dict[str, Figure]:
    names = ("temperature", "radiation", "internet", "sun_spots", "river_runoff", "mean")
    return {name: Figure("real_world", table, name, sense=int(name == "mean")) for name in names}


DIGESTS = {
    "recordings": Digest(
        "measured recordings",
        {
            "errors, 5,000 rows": Figure("measured", "first_5000", "errors", -1),
            "missed": Figure("measured", "first_5000", "missed", 0),
            "false": Figure("measured", "first_5000", "false", 0),
            "errors, 300 rows": Figure("measured", "first_300", "errors", -1),
        },
    ),
    "unrelated": Digest(
        "unrelated measured pairs with a link",
        {f"{rows:,} rows": Figure("measured", "unrelated", f"T={rows}", -1) for rows in (100, 500, 3000)},
    ),
    "measured_networks": Digest(
        "measured networks",
        {
            "AUROC": Figure("measured_networks", "overall", "AUROC", is_optional=True),
            "link F1": Figure("measured_networks", "overall", "link F1", is_optional=True),
            "shared-driver pairs with an arrow": Figure("measured_networks", "shared_driver", "mean", -1),
        },
    ),
    "pairs": Digest(
        "Tuebingen pairs and rivers",
        {
            "accuracy": Figure("real_world", "ordered_summary", "whole: accuracy"),
            "reverse links": Figure("real_world", "ordered_summary", "whole: reverse links", -1),
            "direction forced": Figure("real_world", "ordered_summary", "whole: forced"),
            "rivers: found": Figure("real_world", "rivers", "true link found"),
            "rivers: false, of 5": Figure("real_world", "rivers", "false links (of 5)", -1),
        },
    ),
    "held_out": Digest(
        "eight simulated families",
        {
            "AUROC": Figure("held_out", "overall", "AUROC"),
            "link F1": Figure("held_out", "overall", "link F1"),
            "found": Figure("held_out", "overall", "true links found", 0),
            "false links in a system": Figure("held_out", "overall", "false links in a sample", 0),
        },
    ),
    "false_links": Digest(
        "ten awkward kinds",
        {
            "unlinked: mean": Figure("false_links", "unlinked_200", sense=-1, combine=fmean),
            "unlinked: worst kind": Figure("false_links", "unlinked_200", sense=-1, combine=max),
            "weak link found: mean": Figure("false_links", "power", combine=fmean),
            "weak link found: worst kind": Figure("false_links", "power", combine=min),
            "on the variance": Figure("false_links", "hard_links", "on the variance alone, T=500"),
            "delay of 25": Figure("false_links", "hard_links", "delay of 25, T=1000"),
        },
    ),
    "same_step": Digest(
        "links within one step",
        {
            f"{short}: {part}": Figure(
                "structural", "same_step", f"{noise}: {part}", is_optional=part != "F1"
            )
            for short, noise in (("Gaussian", "Gaussian"), ("not Gaussian", "skewed or flat"))
            for part in ("F1", "lag 0")
        },
    ),
    "obscured": Digest(
        "15 variables, link F1",
        {
            kind: Figure("structural", "obscured", kind)
            for kind in ("clear", "sensor noise", "hidden drivers", "both")
        },
    ),
    "networks": Digest(
        "networks",
        {
            f"{name}: {measure}": Figure("networks", table, measure)
            for name, table in (("Lorenz-96", "lorenz96"), ("NetSim", "netsim"))
            for measure in ("AUROC", "link F1")
        },
    ),
    "dream3": Digest(
        "DREAM3", {"AUROC": Figure("networks", "dream3_auroc", "mean")}, ["published: NAVAR-LSTM"]
    ),
    "linear": Digest("the paper's linear pairs", _lengths("linear")),
    "nonlinear": Digest("the paper's nonlinear pairs", _lengths("nonlinear")),
    "triples": Digest(
        "three variables",
        {
            f"{shape}: {heading}": Figure("synthetic", shape.replace(" ", "_"), column, sense)
            for shape in ("chain", "common cause")
            for heading, column, sense in (
                ("found", "true links found", 1),
                ("false links", "false links in a sample", -1),
            )
        },
    ),
    "five_whole": Digest("the paper's five pairs", _five("five_whole"), ["paper: SIGC", "paper: GC-VAR"]),
    "five_windows": Digest("the same in windows", _five("five_windows"), ["paper: SIGC", "paper: GC-VAR"]),
    "yeast": Digest(
        "yeast",
        {
            "macro-F1": Figure("real_world", "yeast_joined", "macro-F1"),
            "micro-F1": Figure("real_world", "yeast_joined", "micro-F1", 0),
        },
        ["paper: SIGC-tri", "paper: SIGC", "paper: GC-VAR"],
        shows_baseline=True,
    ),
}
# The README's rows: a digest and one of its headings.
HEADLINE = {
    "measured recordings, first 5,000 rows: links missed plus absent ones found ↓": (
        "recordings",
        "errors, 5,000 rows",
    ),
    "the same, first 300 rows ↓": ("recordings", "errors, 300 rows"),
    "unrelated measured pairs of 500 rows with a link ↓": ("unrelated", "500 rows"),
    "measured pairs that only share a driver, with an arrow ↓": (
        "measured_networks",
        "shared-driver pairs with an arrow",
    ),
    "ten measured networks: link F1": ("measured_networks", "link F1"),
    "12 Tuebingen pairs, all linked: accuracy": ("pairs", "accuracy"),
    "eight simulated families that it never trained on: link F1": ("held_out", "link F1"),
    "unlinked pairs with a link, in the worst of ten kinds ↓": ("false_links", "unlinked: worst kind"),
    "six variables with same-step links, Gaussian: link F1": ("same_step", "Gaussian: F1"),
    "the paper's nonlinear pairs, 250 rows: accuracy": ("nonlinear", "T=250"),
    "NetSim fMRI: link F1": ("networks", "NetSim: link F1"),
}


class Figures:
    """Looks figures up in the results of several suites."""

    def __init__(self, results: Mapping[str, Scoreboard]) -> None:
        self.tables = {
            (name, table.key): table for name, one in results.items() for table in one.suite.tables
        }
        self.scores = {
            (name, score.table, score.column, score.method): score
            for name, one in results.items()
            for score in one.scores
            # A method that failed throughout, or was skipped, has not been measured.
            if score.value is not None and score.failed < score.samples
        }
        methods = {method for *_, method in self.scores} - {BASELINE, *PEERS}
        self.ours = sorted(methods, key=lambda method: (method != "auto", method))

    def pages(self) -> dict[str, str]:
        """The Markdown of each digest that has results, of the README's table and of the losses."""
        tables = {name: self.table(digest) for name, digest in DIGESTS.items()}
        return tables | {"headline": self.headline(), "losses": self.losses(), "cmiknn": self.cmiknn()}

    def value(self, figure: Figure, method: str) -> float | None:
        scores = self._scores(figure, method)
        return (figure.combine or fmean)([score.value for score in scores]) if scores else None

    def table(self, digest: Digest) -> str:
        figures, rows = list(digest.figures.values()), []
        for method in [*self.ours, *PEERS, *[BASELINE] * digest.shows_baseline]:
            values = [self.value(figure, method) for figure in figures]
            if all(value is not None or f.is_optional for f, value in zip(figures, values, strict=True)):
                samples = min(score.samples for figure in figures for score in self._scores(figure, method))
                rows.append([_name(method), *map(_number, values), str(samples)])
        if not rows:
            return ""
        for source in digest.published:
            values = [self._source(figure).published[source][figure.column] for figure in figures]
            rows.append([f"*{source}*", *map(_number, values), ""])
        rows.insert(0, ["method", *digest.figures, "series"])
        is_informative = len({row[-1] for row in rows[1:]} - {""}) > 1
        return grid(rows if is_informative else [row[:-1] for row in rows])

    def headline(self) -> str:
        figures = {text: DIGESTS[name].figures[heading] for text, (name, heading) in HEADLINE.items()}
        return self._against_peers("↓: less is better", figures, least_lead=-float("inf"))

    def losses(self) -> str:
        """Every judged figure in which an outside tool is ahead of `auto`."""
        figures = {
            f"{digest.topic}: {heading}{' ↓' * (figure.sense < 0)}": figure
            for digest in DIGESTS.values()
            for heading, figure in digest.figures.items()
            if figure.sense
        }
        return self._against_peers("↓: less is better", figures, LEAST_LEAD)

    def cmiknn(self) -> str:
        for score in self._scores(DIGESTS["nonlinear"].figures["T=250"], "pcmci_cmiknn"):
            right = round(score.value * score.samples)
            return (
                f"PCMCI with CMIknn, which is not linear, got {right} of {score.samples} pairs of 250 rows "
                f"right, in {score.seconds:.0f} s each."
            )
        return ""

    def _against_peers(self, corner: str, figures: Mapping[str, Figure], least_lead: float) -> str:
        rows = []
        for text, figure in figures.items():
            ours = self.value(figure, "auto")
            theirs = {peer: value for peer in PEERS if (value := self.value(figure, peer)) is not None}
            if ours is not None and theirs:
                best = max(theirs, key=lambda peer: figure.sense * theirs[peer])
                if figure.sense * (theirs[best] - ours) > least_lead:
                    rows.append([text, _number(ours), f"{_number(theirs[best])}, {PEERS[best]}"])
        return grid([[corner, "`auto`", "best outside tool"], *rows]) if rows else ""

    def _source(self, figure: Figure) -> ScoreTable:
        return self.tables[figure.suite, figure.table]

    def _scores(self, figure: Figure, method: str) -> list:
        """The scores behind a figure; none unless all of them are there."""
        if (figure.suite, figure.table) not in self.tables:
            return []
        headings = (
            [figure.column] if figure.column else [column.heading for column in self._source(figure).columns]
        )
        scores = [self.scores.get((figure.suite, figure.table, heading, method)) for heading in headings]
        return scores if all(scores) else []


def _name(method: str) -> str:
    return PEERS.get(method) or (method if method == BASELINE else f"`{method}`")


def _number(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.2f}"
