"""Conditional mean embeddings and the MMD between them, for `sigc`, `sigc_tri`, `rcc` and `mmd_test`."""
