"""Marks for the tests that Wine cannot run, though Windows can."""

import ctypes
import sys

import pytest

IS_WINE = sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")

needs_links = pytest.mark.skipif(IS_WINE, reason="Wine says that it has made a symbolic link, and makes none")
needs_write_counts = pytest.mark.skipif(IS_WINE, reason="Wine does not count what a process writes")
