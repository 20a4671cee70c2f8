"""Runs as something to read: the lines of the trace, tables, and the exported HTML page.

The terminal and the web page share these.
"""
