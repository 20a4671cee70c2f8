"""Reading the answer out of a reply. The lab's scorers use this, and so do the agents that vote or run tests.

The marked answer is found (`statements.py`), and compared with another as a number, an option, a yes or no, or a text
(`kinds.py`). `code.py` finds a reply's Python, and `grouping.py` puts together the replies that agree.
"""
