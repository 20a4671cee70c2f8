"""The prompts that a learner can replace, and the folder of replacements that `--prompts` names."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path

from agent.registry import AgentEntry
from lab.projects.importing import OUR_ROOT
from lab.projects.plugins import PLUGINS
from runtime.context import read_prompt
from runtime.errors import NotFound, UsageError
from runtime.i18n import t
from runtime.text.text_file import read_text

MAX_PROMPT_BYTES = 1_000_000
_FOLDERS = ("agent/prompts", "llm/prompting/prompts", "tools/builtin/prompts")
_PLACEHOLDER = re.compile(r"\\[A-Za-z]+\{\w*\}|\{([^\W\d]\w*)\}")  # but not LaTeX, such as \boxed{answer}
_NO_PROMPT = re.compile(r"[.~#].*|.*(~|\.bak)|readme.*|thumbs\.db|desktop\.ini", re.IGNORECASE)


def known_prompts() -> dict[str, Path]:
    """By name: the shipped ones, and those in the `prompts` folder of each plugin."""
    folders = [*(plugin.package.root / "prompts" for plugin in PLUGINS), *(OUR_ROOT / name for name in _FOLDERS)]
    return dict(sorted({path.stem: path for folder in folders for path in folder.rglob("*.md")}.items()))


def prompts_of(entry: AgentEntry) -> dict[str, Path]:
    """An agent's own. For a plugin's agent, those are all the plugin's."""
    folders = [plugin.package.root / "prompts" for plugin in PLUGINS if plugin.name == entry.project]
    known = known_prompts()
    return {name: known[name] for name in entry.prompts} | {
        name: path for name, path in known.items() if any(map(path.is_relative_to, folders))
    }


def find_prompt(name: str) -> Path:
    known, stem = {stem.lower(): path for stem, path in known_prompts().items()}, name.lower().removesuffix(".md")
    if stem not in known:
        close = get_close_matches(stem.partition(".")[0], known, n=1)
        guess = " " + t("Did you mean {name}?", name=known[close[0]].name) if close else ""
        raise NotFound(t("There is no prompt called {name}. `playground prompts list` shows them.", name=name) + guess)
    return known[stem]


def placeholders(text: str) -> list[str]:
    return list(dict.fromkeys(f"{{{name}}}" for name in _PLACEHOLDER.findall(text) if name))


def read_overlay(folder: Path, warn: Callable[[str], None]) -> dict[str, str]:
    """The folder's prompts that differ from the usual ones. Each is checked now, so that no run is wasted on it."""
    if not folder.is_dir():
        raise UsageError(t("{path} is not a folder. `playground prompts copy DIR` makes one.", path=folder))
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and not _NO_PROMPT.fullmatch(file.name)]
    overlay: dict[str, str] = {}
    for file in files:
        try:
            find_prompt(file.name)
        except NotFound as error:
            raise UsageError(f"{folder}: {error}") from None
        overlay |= changed_prompt(file, read_text(file, MAX_PROMPT_BYTES), warn)
    if not overlay:
        warn(t("No prompt in {path} differs from the usual one.", path=folder))
    return overlay


def changed_prompt(file: Path | str, text: str, warn: Callable[[str], None]) -> dict[str, str]:
    """An overlay of the one prompt that `file` is named after. It is empty if the text is the usual one."""
    original = find_prompt(Path(file).name)
    text, usual = text.strip(), read_prompt(original)
    allowed, used = placeholders(usual), placeholders(text)
    if wrong := [name for name in used if name not in allowed]:
        raise UsageError(
            t(
                "{path}: nothing fills in {name}. This prompt has: {known}. For plain braces, put a space inside.",
                path=file,
                name=wrong[0],
                known=" ".join(allowed) or t("no placeholder"),
            )
        )
    for name in (name for name in allowed if name not in used):
        warn(t("{path} leaves out {name}, so the model is not told that.", path=file, name=name))
    return {original.stem: text} if text != usual else {}


def copy_prompts(folder: Path, names: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files that were written, and those that were there already and are left as they are."""
    originals = list(map(find_prompt, names)) or list(known_prompts().values())
    folder.mkdir(parents=True, exist_ok=True)
    written, kept = list[Path](), list[Path]()
    for original in originals:
        if (target := folder / original.name).exists():
            kept.append(target)
        else:
            target.write_bytes(original.read_bytes())
            written.append(target)
    return written, kept
