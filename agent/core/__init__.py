"""What all agents stand on: the `Agent` base class, its response and budget, conversations and sessions.

`team.py` and `callback.py` are here too, because programs import them by these names.
"""
