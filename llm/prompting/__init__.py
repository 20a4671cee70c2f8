"""Getting tool calls and JSON from a model by words alone, when its server cannot ask for them.

`prompted_tools.py` is the text form of a call. The embedded model gets more help: `first_choice.py` and `grammar.py`.
"""
