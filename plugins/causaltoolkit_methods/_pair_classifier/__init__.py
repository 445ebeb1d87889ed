"""What `sigc`, `sigc_tri` and `rcc` share: a forest that labels a pair ``->``, ``<-`` or ``none``.

A method supplies its `PairFeatures`. `train` fits the forest and its threshold, and `classify` uses them.
"""

from causaltoolkit_methods._pair_classifier.classify import classify
from causaltoolkit_methods._pair_classifier.features import Group, Halves, PairFeatures
from causaltoolkit_methods._pair_classifier.fit import train
from causaltoolkit_methods._pair_classifier.mmd_features import MMDFeatures

__all__ = ["Group", "Halves", "MMDFeatures", "PairFeatures", "classify", "train"]
