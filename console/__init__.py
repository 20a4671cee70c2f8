"""Everything at the terminal: the menus, the commands and the live trace.

`app.py` is where the program starts. Heavy imports wait until a command needs them.
"""
