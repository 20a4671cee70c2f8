"""Turning a file into passages: reading each kind of document, and splitting its text.

`document_parser.py` picks the reader for a file. `rag_manager.py` is the knowledge base's console.
"""
