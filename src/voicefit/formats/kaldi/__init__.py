"""Kaldi's models, which the Montreal Forced Aligner's are too."""
