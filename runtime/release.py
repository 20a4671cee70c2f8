"""Which release this is."""

from contextlib import suppress


def version() -> str:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return metadata.version("agent-playground")
    return "unknown"  # a checkout that was never installed
