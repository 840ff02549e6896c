"""Error rates and comparisons."""
