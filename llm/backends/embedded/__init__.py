"""The model that runs on this computer when no provider is set.

It is a server like any other, in a child process. Start with `backend.py`.
"""
