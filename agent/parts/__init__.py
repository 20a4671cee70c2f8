"""Helpers that only one or two agents use.

They are kept out of the agents' own files, so that each of those reads like its paper.
"""
