"""What the knowledge base and memory share: the SQLite record, and the search by keywords and vectors.

`vector_store.py` is the base class of both stores. It adds vectors and the search to `entry_store.py`.
"""
