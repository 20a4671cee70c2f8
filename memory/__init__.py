"""Long-term memory, in which every entry can show the words that it came from.

After a chat turn, `extraction.py` has a model propose memories, and `checks/` decides which are stored.
"""
