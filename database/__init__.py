"""What is stored: the SQLite record."""
