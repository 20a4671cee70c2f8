"""Putting right what models and servers get wrong: broken JSON, refused options, a full context window.

Each repair is an event, so a learner sees it happen.
"""
