"""A session's folder of files.

`paths.py` says which paths it may hold, and `folder.py` does every read and write.
"""
