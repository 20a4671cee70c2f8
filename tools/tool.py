"""What a tool is: a `Tool` subclass, or simply a typed function with a docstring."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, get_type_hints

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from llm.prompting.schema_text import without_patterns
from runtime.context import RunContext
from runtime.errors import ToolError, UsageError, describe
from runtime.events import Json
from runtime.i18n import t
from runtime.threads import in_thread

MAX_RESULT_CHARACTERS = 12_000

Function = TypeVar("Function", bound=Callable[..., object])


class Tool(ABC):
    """Subclass this when a tool has state, or a schema that is easier to write by hand."""

    name: str
    description: str
    parameters: Json = {"type": "object", "properties": {}}  # noqa: RUF012  (JSON Schema; replaced, never changed)
    example: Json | None = None  # arguments that change nothing, for `playground tools check`
    timeout: float | None = None  # seconds; None means TOOL_TIMEOUT
    personal = False  # it reads or changes the user's memories, so comparisons leave it out
    reads_private = False  # its results are the user's own data
    sends = False  # its arguments leave this computer
    changes = False  # it changes something that matters to the user, so each call needs approval
    party = ""  # the server behind it, if its private results may go back there
    max_result_characters = MAX_RESULT_CHARACTERS

    @abstractmethod
    async def run(self, arguments: Json, ctx: RunContext) -> object:
        """Return text, or anything that converts to JSON. Raise `ToolError` with a message for the model."""

    def is_outdated(self) -> bool:
        """Whether the list of tools that this one came from has changed since."""
        return False

    def describe(self, ctx: RunContext) -> str:
        """What the model is told in this run."""
        return self.description

    async def change_made_by(self, arguments: Json, ctx: RunContext) -> str | None:
        """For a tool of which only some calls change something: None, or what the user is told. It may be empty."""
        return "" if self.changes else None

    def validate(self, arguments: Json) -> Json:
        """The arguments to run with. Raises `ToolError`, naming each field that is wrong."""
        try:
            problems = schema_problems(self.parameters, arguments)
        except re.error:  # a pattern that only JavaScript can read is the tool's to check
            problems = schema_problems(without_patterns(self.parameters), arguments)
        if problems:
            raise _invalid(self.name, problems)
        return arguments


def effects(
    *, reads_private: bool = False, sends: bool = False, changes: bool = False
) -> Callable[[Function], Function]:
    """Declares for a function what the attributes of the same names declare for a `Tool`."""

    def declare(function: Function) -> Function:
        vars(function)["_effects"] = {"reads_private": reads_private, "sends": sends, "changes": changes}
        return function

    return declare


class FunctionTool(Tool):
    """The signature gives the schema and the docstring the descriptions. A `RunContext` parameter is filled in."""

    def __init__(self, function: Callable[..., object], *, example: Json | None = None, may_loop: bool = False) -> None:
        self._function, self.example, self._may_loop = function, example, may_loop
        self.name = getattr(function, "__name__", "tool")
        vars(self).update(getattr(function, "_effects", {}))
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = (docstring.description or "").strip()
        if not self.description:
            raise UsageError(t("The tool {name} needs a docstring that tells the model what it does.", name=self.name))
        try:
            self._read_signature({entry.arg_name: entry.description for entry in docstring.params})
        except (NameError, TypeError, PydanticUserError) as error:
            raise UsageError(
                t(
                    "Each parameter of the tool {name} needs a name and a type that JSON can hold ({reason}).",
                    name=self.name,
                    reason=describe(error),
                )
            ) from None

    def _read_signature(self, descriptions: dict[str, str | None]) -> None:
        hints = get_type_hints(self._function, include_extras=True)
        self._context_names = [name for name, hint in hints.items() if hint is RunContext]
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(self._function).parameters.items():
            if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(name)
            if name not in self._context_names:
                default = ... if parameter.default is parameter.empty else parameter.default
                described: Json = {"description": descriptions[name]} if descriptions.get(name) else {}
                # Under an alias, a parameter may be called `json` or `schema`, which a model's field may not.
                fields[f"given_{name}"] = (hints[name], Field(default, alias=name, **described))
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        self._arguments = create_model(self.name, __config__=config, **fields)
        self.parameters = self._arguments.model_json_schema(schema_generator=_WithoutTitles)
        del self.parameters["title"]

    def validate(self, arguments: Json) -> Json:
        try:
            valid = self._arguments.model_validate(arguments)
        except ValidationError as error:
            raise _invalid(self.name, [(".".join(map(str, e["loc"])), e["msg"]) for e in error.errors()]) from None
        return {name.removeprefix("given_"): value for name, value in valid}

    async def run(self, arguments: Json, ctx: RunContext) -> object:
        arguments = arguments | dict.fromkeys(self._context_names, ctx)
        if inspect.iscoroutinefunction(self._function):
            return await self._function(**arguments)
        return await in_thread(lambda: self._function(**arguments), end_if_abandoned=self._may_loop)


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False  # a title only repeats the name, in every request


def schema_problems(schema: Json, arguments: object) -> list[tuple[str, str]]:
    import jsonschema.validators
    import regex
    from referencing import Registry

    def check_pattern(_: object, pattern: str, value: object, __: object) -> Iterator[jsonschema.ValidationError]:
        """Schemas use JavaScript's patterns, of which `regex` knows far more than `re` does."""
        with suppress(regex.error, TimeoutError):
            if isinstance(value, str) and not regex.search(pattern, value, timeout=1):
                yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    usual = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    checker: Any = jsonschema.validators.extend(usual, {"pattern": check_pattern})  # type: ignore[no-untyped-call]
    errors = checker(schema, registry=Registry()).iter_errors(arguments)  # no $ref is ever fetched
    return [(".".join(map(str, error.path)), error.message) for error in errors]


def _invalid(tool: str, problems: list[tuple[str, str]]) -> ToolError:
    listed = "; ".join(f"{field}: {message}" if field else message for field, message in problems[:5])
    return ToolError(f"Invalid arguments for {tool}: {listed}. Correct them and call it again.")
