"""Editors let JSON have comments and trailing commas, and models write them too."""

import re

# What is never closed matches to the end, so that it is not searched again from every later opening.
STRING = r'"(?:[^"\\]|\\.)*+(?P<closed>")?'
_COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({STRING})|,(?=\s*[}}\]])", re.DOTALL)


def without_comments(text: str) -> str:
    """Also without trailing commas. Line numbers are kept, for error messages."""
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return _TRAILING_COMMA.sub(lambda found: found[1] or "", text)
