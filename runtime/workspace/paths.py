"""Which paths a workspace may hold, and which of them an agent may write."""

import re
import unicodedata
import zlib
from pathlib import PureWindowsPath

from runtime.errors import Refusal, ToolError
from runtime.i18n import t

PERSONA, MEMORY, SKILLS, UPLOADS = "PERSONA.md", "MEMORY.md", "_skills", "uploads"
MOUNT_POINT = "/workspace"  # where sandboxed code finds the folder
MAX_DEPTH = 12

# Windows' rules hold everywhere, so that a workspace can be moved to any system.
_BAD_CHARACTERS = re.compile('[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_BAD_NAME = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]|conin\$|conout\$) *(\..*)?|.*[. ]", re.IGNORECASE)


def checked_path(path: str) -> str:
    """The plain form of a path inside a workspace. The workspace itself is ""."""
    text = unicodedata.normalize("NFC", path).replace("\\", "/")
    text = re.sub(f"^{MOUNT_POINT}(/|$)", "", text)
    parts = [part for part in text.split("/") if part not in ("", ".")]
    shown = repr(path[:100])
    if text.startswith(("/", "~/")) or PureWindowsPath(text).drive or ".." in parts:
        raise Refusal(t("{path} is outside the workspace. Use a path inside it, such as notes.txt.", path=shown))
    if _BAD_CHARACTERS.search(text) or any(_BAD_NAME.fullmatch(part) for part in parts):
        raise Refusal(t("{path} cannot be a file's name on every system. Use letters, digits, - and _.", path=shown))
    if len(parts) > MAX_DEPTH or len(text.encode()) > 250:
        raise Refusal(
            t("{path} is too long. The limits are 250 bytes and {depth} levels.", path=shown, depth=MAX_DEPTH)
        )
    return "/".join(parts)


def writable_path(path: str) -> str:
    if not (name := checked_path(path)):
        raise ToolError(t("Give the name of a file."))
    if name.partition("/")[0].casefold() in (PERSONA.casefold(), MEMORY.casefold(), SKILLS):
        raise Refusal(t("{path} is read-only. Only the user can change it.", path=name))
    return name


def upload_name(filename: str) -> str:
    """The closest name that is valid on every system, without any folder."""
    given = PureWindowsPath(PureWindowsPath(_BAD_CHARACTERS.sub("_", filename)).name.strip(" .") or "file")
    ending = f"-{zlib.crc32(given.name.encode(errors='replace')):08x}"  # so that two long names stay apart
    name = ((given.stem if len(given.stem) <= 45 else given.stem[:36] + ending) + given.suffix[:10]).rstrip(" .")
    return "_" * bool(_BAD_NAME.fullmatch(name)) + name
