"""Where replies come from: a server that speaks OpenAI's chat format, or the embedded model.

`base.py` says what a backend must do, and `selection.py` which one the settings ask for.
"""
