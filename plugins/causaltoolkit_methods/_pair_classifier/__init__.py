"""What `sigc`, `sigc_tri` and `rcc` share: a random forest that labels a pair ``->``, ``<-`` or ``none``.

A method supplies its `PairFeatures`. `fit` trains the forest and its threshold, and `classify` uses them.
"""
