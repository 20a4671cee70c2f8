"""The rules between a model's proposal and the store. No model is involved in them.

They ask whether the user really said it, and whether it repeats or replaces an older memory.
"""
