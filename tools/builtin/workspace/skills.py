"""Skills: folders with a SKILL.md, in the Agent Skills format. Only names and descriptions go into the prompt."""

import re
from dataclasses import dataclass
from pathlib import Path

from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.text.decoding import decode
from runtime.text.strings import one_line
from runtime.workspace.folder import Files, entries_in
from runtime.workspace.paths import SKILLS

SHIPPED = Path(__file__).with_name("shipped_skills")
MAX_SKILLS = 50
MAX_SKILL_BYTES = 2_000_000
MAX_FRONT_MATTER_CHARACTERS = 10_000

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)", re.DOTALL)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    files: Files  # by their paths in a workspace


def load_skills(folder: Path | None, ctx: RunContext) -> list[Skill]:
    """A broken skill is left out, with a notice."""
    if not (folder := folder or SHIPPED).is_dir():
        raise UsageError(t("SKILLS_DIR is not a folder: {path}. Check the path.", path=folder))
    skills: list[Skill] = []
    for file in sorted(folder.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
        try:
            if len(skills) == MAX_SKILLS:
                raise ValueError(t("the limit is {limit} skills", limit=MAX_SKILLS))
            skills.append(_read_skill(file))
        except (ValueError, OSError) as error:
            ctx.notice("The skill {name} is left out: {reason}.", name=file.parent.name, reason=str(error))
    return skills


def _read_skill(file: Path) -> Skill:
    folder = file.parent
    # Hidden files, such as .env and .git, are not part of a skill.
    entries = [entry for entry in entries_in(folder) if not re.search(r"(^|/)(\.|__pycache__)|/$", entry.path)]
    if sum(entry.size for entry in entries) > MAX_SKILL_BYTES:
        raise ValueError(t("it is too large (the limit is {limit}); split it", limit=f"{MAX_SKILL_BYTES // 10**6} MB"))
    files = {
        "SKILL.md" if entry.path == file.name else entry.path: (folder / entry.path).read_bytes() for entry in entries
    }
    about = _front_matter(decode(files.get("SKILL.md", b"")))
    name, description = about.get("name"), about.get("description")
    if name != folder.name or len(name) > 64 or not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name) or name != name.lower():
        raise ValueError(t("its name must be its folder's, in up to 64 lower-case letters, digits and hyphens"))
    if not isinstance(description, str) or not 0 < len(description.strip()) <= 1024:
        raise ValueError(t("it needs a description of up to 1024 characters"))
    return Skill(name, " ".join(description.split()), {f"{SKILLS}/{name}/{path}": data for path, data in files.items()})


def _front_matter(text: str) -> dict[str, str]:
    import yaml

    if not (found := _FRONT_MATTER.match(text[:MAX_FRONT_MATTER_CHARACTERS])):
        raise ValueError(t("SKILL.md must start with a name and a description, between two lines of ---"))
    # "description: Use when: ..." is not valid YAML, but is what people write.
    written = re.sub(r"(?m)^description: +([^\s'\"|>].*: .*)$", r"description: |\n \1", found[1])
    try:
        about = yaml.load(written, yaml.BaseLoader)  # every value stays text
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(one_line(str(error), 150)) from None
    return about if isinstance(about, dict) else {}
