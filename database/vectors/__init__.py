"""Finding the nearest vectors: with Chroma, or by comparing them all.

This is only an index. It can always be rebuilt from the SQLite record.
"""
