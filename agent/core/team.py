"""Who is in a team: a tree of members, written in Python or read from a TOML file."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    field_serializer,
    model_validator,
)

from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources.environment import user_path
from runtime.text.toml_file import read_toml, reason_of
from tools.tool import Tool
from tools.tool_manager import AnyTool

DEFAULT_TEAM = Path(__file__).parents[1] / "prompts" / "default_team.toml"
MAX_MEMBERS = 100
MAX_DEPTH = 8


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise ValueError(t("use up to 64 letters and digits, with - _ . or spaces between them"))
    return name


class Member(BaseModel):
    """One agent of a team. With `members` it is a coordinator, and may hand a request to one of them."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_plain_name)]
    description: str = ""  # what its coordinator is told that it is for
    instruction: str = ""
    tools: list[str | Tool | Callable[..., Any]] = []  # names, or tools of your own
    members: list["Member"] = []
    may_hand_back: bool = False  # to its coordinator
    add_name_to_instruction: bool = True
    default_transfer_message: str | None = None  # None: the built-in text. "": none at all

    @classmethod
    def from_file(cls, path: Path | str) -> "Member":
        try:
            return cls.model_validate(read_toml(path := user_path(path)))
        except ValueError as error:
            reason = reason_of(error)
        raise UsageError(
            t("{path} is not a team ({reason}). examples/help_desk.toml shows the form.", path=path, reason=reason)
        )

    @property
    def shared_tools(self) -> list[str]:
        return [tool for tool in self.tools if isinstance(tool, str)]

    @property
    def own_tools(self) -> list[AnyTool]:
        return [tool for tool in self.tools if not isinstance(tool, str)]

    def everyone(self) -> Iterator["Member"]:
        yield self
        for member in self.members:
            yield from member.everyone()

    def reachable_from(self, member: "Member") -> dict[str, "Member"]:
        above = [one for one in self.everyone() if member.may_hand_back and member in one.members]
        return {one.name: one for one in (*member.members, *above)}

    def _depth(self) -> int:
        return 1 + max((member._depth() for member in self.members), default=0)

    @model_validator(mode="after")
    def _is_one_tree(self) -> Self:
        names = [member.name for member in self.everyone()]
        if len(names) > MAX_MEMBERS or self._depth() > MAX_DEPTH:
            raise ValueError(
                t("a team has at most {count} members and {depth} levels", count=MAX_MEMBERS, depth=MAX_DEPTH)
            )
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(t("the name {name} is taken", name=twice[0]))
        return self

    @field_serializer("tools")
    def _by_name(self, tools: list[Any]) -> list[str]:
        """A run file holds no code."""
        return [
            tool if isinstance(tool, str) else tool.name if isinstance(tool, Tool) else tool.__name__ for tool in tools
        ]
