"""The run file, which holds every event of a run, and the folder of those files.

The format is described in docs/storage.md.
"""
