"""Reading text in whatever encoding a person's program saved it, and writing it back the same way."""

import re

ANY = "any"  # declared for a file that is read before the user's language is known
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_OF_CHINESE_READERS = ("gb18030", "big5hkscs", "cp932", "cp1252")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text, with every line ending as a newline."""
    return data.decode(encoding_of(data, declared), errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """`text`, in the encoding and with the line ends of `original`."""
    if "\r\n" in original.decode(encoding := encoding_of(original), "replace"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode("utf-8-sig", "replace")  # with the mark, Excel still opens it


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """`declared` is the encoding that a page or a server names. Unicode stays possible, since that is often untrue."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"

    import chardet  # only now, since it takes a tenth of a second
    from chardet.registry import lookup_encoding

    from runtime.i18n import language

    known = declared and lookup_encoding(declared)
    others = [known] if known else _OF_CHINESE_READERS * (declared != ANY and language() != "en")
    telling = re.sub(rb"(?<=[\t-~]{4})[\t-~]+(?=[\t-~]{4})", b" ", data)  # long runs of ASCII would drown the rest
    found = chardet.detect(
        telling,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=[*_UNICODE, *others] if others else None,
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
