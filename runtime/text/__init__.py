"""Text from outside: decoding it, reading its common file formats, and cutting it to size.

`chinese.py` tells the two Chinese scripts apart.
"""
