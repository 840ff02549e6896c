"""Graphs, alignment, decoding and confidence."""
