"""Errors, files and workers."""
