"""Printing to the terminal, and reading from it.

All output goes through `screen.py`, which makes control characters harmless and hides keys.
"""
