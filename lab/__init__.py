"""Studying runs: comparing and scoring them, replaying and forking them, a learner's own projects, and the lessons.

The commands, the menu and the web page all call the functions here.
"""
