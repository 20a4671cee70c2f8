"""The slow tool, in a file of its own so that the playground can load it with --plugin."""

import time


def slow_lookup(key: int) -> str:
    """Look something up, slowly.

    Args:
        key: what to look up
    """
    time.sleep(0.5)
    return str(key)
