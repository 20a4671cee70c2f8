"""Reading text in whatever encoding a person's program saved it, and writing it back the same way."""

import re


def decode(data: bytes) -> str:
    """The text, with every line ending as a newline."""
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """`text`, in the encoding and with the line ends of `original`."""
    if "\r\n" in original.decode(encoding := encoding_of(original), "replace"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode("utf-8-sig", "replace")  # with the mark, Excel still opens it


def encoding_of(data: bytes) -> str:
    # Lines of plain ASCII fit every encoding. A long opening of them would only drown the bytes that tell.
    if not (telling := re.sub(rb"\A[\t-~]*(?:\n|\Z)", b"", data)):
        return "utf-8"

    import chardet  # only now, since it takes a tenth of a second

    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(telling, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"] or "utf-8"
