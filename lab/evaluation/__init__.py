"""Measuring agents: one task through several of them, a file of tasks, and the self-test.

`suites/` holds the tasks that come with the playground.
"""
