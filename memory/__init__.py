"""Long-term memory, in which every entry can show the words it came from."""
