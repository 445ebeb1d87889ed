"""What `sigc`, `sigc_tri` and `rcc` share: a forest that labels a pair ``->``, ``<-`` or ``none``.

A method supplies its `PairFeatures`. `train` fits the forest and its threshold, and `classify` uses them.
"""

from causaltoolkit.ranges import Choice, Whole
from causaltoolkit_methods._pair_classifier.classify import DECISIONS, classify
from causaltoolkit_methods._pair_classifier.features import ROWS, Group, Halves, PairFeatures, fourier_names
from causaltoolkit_methods._pair_classifier.fit import train
from causaltoolkit_methods._pair_classifier.mmd_features import MMDFeatures

OPTIONS = {"decision": DECISIONS[0]}
RANGES = {"decision": Choice(*DECISIONS)}
SAMPLES = Whole(40, 1_000_000)  # the range of the number of simulations

__all__ = ["ROWS", "Group", "Halves", "MMDFeatures", "PairFeatures", "classify", "fourier_names", "train"]
