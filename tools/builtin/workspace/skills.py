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
MAX_SKILL_BYTES = 20_000_000
MAX_DESCRIPTION_CHARACTERS = 1024
MAX_FRONT_MATTER_CHARACTERS = 50_000

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(\n|$)", re.DOTALL)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    files: Files  # by their paths in a workspace


def load_skills(folder: Path | None, ctx: RunContext) -> list[Skill]:
    """A skill that bends the format's rules is loaded, and a broken one left out. Both get a notice."""
    if not (folder := folder or SHIPPED).is_dir():
        raise UsageError(t("SKILLS_DIR is not a folder: {path}. Check the path.", path=folder))
    skills: list[Skill] = []
    for file in sorted(folder.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
        try:
            if len(skills) == MAX_SKILLS:
                raise ValueError(t("the limit is {limit} skills", limit=MAX_SKILLS))
            skills.append(_read_skill(file, ctx))
        except (ValueError, OSError) as error:
            ctx.notice("The skill {name} is left out: {reason}.", name=file.parent.name, reason=str(error))
    return skills


def _read_skill(file: Path, ctx: RunContext) -> Skill:
    """It is called after its folder, since that is the name in its paths."""
    name, files = file.parent.name, _files_of(file, ctx)
    about = _front_matter(decode(files.get("SKILL.md", b"")))
    if not isinstance(description := about.get("description"), str) or not description.strip():
        raise ValueError(t("it needs a description"))
    if about.get("name") != name:
        ctx.notice("The skill {name} has another name in its SKILL.md. The folder's name is used.", name=name)
    if len(description) > (limit := MAX_DESCRIPTION_CHARACTERS):
        ctx.notice("The description of the skill {name} is cut to {limit} characters.", name=name, limit=limit)
    return Skill(name, one_line(description, limit), {f"{SKILLS}/{name}/{path}": data for path, data in files.items()})


def _files_of(file: Path, ctx: RunContext) -> Files:
    folder, room, files = file.parent, MAX_SKILL_BYTES, Files()
    # Hidden files, such as .env and .git, are not part of a skill.
    entries = [entry for entry in entries_in(folder) if not re.search(r"(^|/)(\.|__pycache__)|/$", entry.path)]
    for entry in sorted(entries, key=lambda entry: (entry.path != file.name, entry.size)):
        if (room := room - entry.size) < 0:
            limit = MAX_SKILL_BYTES // 10**6
            ctx.notice(
                "The skill {name} is over {limit} MB, so its largest files are left out.", name=folder.name, limit=limit
            )
            break
        files["SKILL.md" if entry.path == file.name else entry.path] = (folder / entry.path).read_bytes()
    return files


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
