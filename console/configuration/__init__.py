"""Choosing a model and checking the result: `setup` and `doctor`.

`setup` writes the `.env` file, and a newcomer is offered it at the first start.
"""
