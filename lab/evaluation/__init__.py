"""Measuring agents: one task through several of them, or a file of tasks.

`rows.py` says who takes part, `running.py` makes and grades one run, and `summary.py` has the statistics.
`suites/` holds the tasks that come with the playground.
"""
