"""How each op runs on padded values. A pointwise op needs no rule, and any other that lacks one
runs apart, at its true sizes."""
