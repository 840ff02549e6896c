"""Lexicons, words in text, and n-grams."""
