"""The math tutor's tools. `toolset.py` lists them as the model sees them.

The rest computes with SymPy, in a process that can be killed.
"""
