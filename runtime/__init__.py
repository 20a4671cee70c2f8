"""What every layer stands on: the settings, the events, the context of a run, and errors.

Nothing here knows about models, tools or agents.
"""
