"""Helpers that only a few agents use.

They are kept out of the agents' own files, so that each of those reads like its paper.
"""
