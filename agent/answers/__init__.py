"""Reading the answer out of a reply. The lab's scorers use this, and so do the agents that vote or run tests.

The marked answer is found (`statements.py`), and compared with another as a number, a formula, an option or a text
(`verdicts.py`). `code.py` finds a reply's Python, and `grouping.py` puts together the replies that agree.
"""
