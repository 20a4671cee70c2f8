"""Checking and marking work. The checks run here, and the student's code in a sandbox, so it cannot change its verdict.

`sandboxed.py` lets a check call that code as if it were a module. `far_side.py` is what runs in the sandbox.
"""
