"""The LINE channel, in which each chat is a session of the workspace agent.

`routes.py` receives the messages, and `bot.py` answers them.
"""
