"""Taking in a reply piece by piece.

The pieces are joined into one message, and its words are shown while they arrive.
"""
