"""The world of the everyday set: the tools that a new user has, with stand-ins for everything outside.

`world.py` puts it together. The tasks are in `lab/evaluation/suites`.
"""
