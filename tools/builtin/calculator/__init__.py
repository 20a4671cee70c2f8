"""The `calculator` tool, in `tool.py`.

A text becomes tokens in `notation.py`, and `parser.py` works them out with the numbers of `arithmetic.py`.
"""
