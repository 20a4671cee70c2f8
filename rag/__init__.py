"""The knowledge base: documents go in, and passages that can be cited come out.

`indexing.py` fills it, and `rag_store.py` searches it.
"""
