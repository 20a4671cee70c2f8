"""The tools that come with the playground. A tool of several files has a folder of its own.

`catalog.py` says when each is offered.
"""
