"""Taking the words of a forgotten memory, or of a removed document, out of everything else that is stored.

`words.py` finds them in a text. `sweep.py` goes through conversations, run files, experiments and the input history.
"""
