"""The lessons. Each is a TOML file of text, beside the recording of the real run that it explains.

`catalog.py` reads them.
"""
