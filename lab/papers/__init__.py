"""Seven papers, and the experiment that shows each one's effect. Start with `catalog.py`."""
