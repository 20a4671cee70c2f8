"""What the knowledge base and memory share: the SQLite record, and the search by keywords and vectors.

`vector_store.py` is the base class of both stores.
"""
