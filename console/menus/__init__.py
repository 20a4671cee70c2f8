"""The numbered menus, which appear when the program is started with no command.

Each entry calls the same function as the command that does the same thing.
"""
