"""From a file to passages, and the console that manages them."""
