"""Getting tool calls and JSON from a model by words alone, when its server cannot ask for them.

`prompts/` holds the instructions and the worked examples.
"""
