"""The course: fifteen units and a project. Each has a reading, lessons from `course.lessons`, and an exercise.

Start with `catalog.py`. All that belongs to one unit is in its folder under `units/`.
"""
