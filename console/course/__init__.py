"""The course at the terminal: where the learner stands, a unit's reading, a lesson, and an exercise.

Start with `overview.py`.
"""
