"""Studying runs: comparing, scoring, replaying and forking them. Also a learner's projects, the papers, the lessons.

The commands, the menu and the web page all call the functions here.
"""
