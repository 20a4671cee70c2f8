"""The terminal's messages, for a reader who has only a browser."""

import re

from runtime.i18n import t

_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？\n])")
_COMMAND = re.compile(r"`playground [^`]*`|(?<![\w-])--[a-z][a-z-]+")
_NEEDS_THE_SERVER = re.compile(r"`playground (setup|doctor)|rebuild")


def without_commands(message: str) -> str:
    """The first sentence names the cause, and always stays. Later ones that advise a command or a flag go."""
    cause, *advice = _SENTENCE_END.split(message)
    kept = [sentence for sentence in advice if not _COMMAND.search(sentence)]
    if any(_NEEDS_THE_SERVER.search(sentence) for sentence in advice if sentence not in kept):
        kept.append(t("The person who runs this server can mend that."))
    return "".join([cause, *kept]).strip()
