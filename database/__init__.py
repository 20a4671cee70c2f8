"""What is stored: SQLite is the record, and Chroma an index of its vectors."""
