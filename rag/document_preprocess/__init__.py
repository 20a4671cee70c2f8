"""Turning a file into passages: reading each kind of document, and splitting its text.

`rag_manager.py` is the knowledge base's console.
"""
