"""An agent's options are its fields. They are recorded with each run, and a fork builds the agent from them."""

from contextlib import suppress
from dataclasses import dataclass, field, fields
from inspect import ismethod
from typing import Self, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t

NOT_AN_OPTION = {"option": False}  # marks a field that is a collaborator, and so is not recorded


def count_of(default: int) -> int:
    """An option that must be at least 1, as must any whose name begins with max_."""
    return field(default=default, metadata={"is_a_count": True})


class Typed(str):
    """An option's value as a person typed it. The type of the option's field says what it means."""


@dataclass(kw_only=True)
class HasOptions:
    @classmethod
    def option_names(cls) -> list[str]:
        return [entry.name for entry in fields(cls) if entry.metadata != NOT_AN_OPTION]

    @classmethod
    def from_recorded(cls, options: Json) -> Self:
        return cls(**{name: value for name, value in options.items() if name in cls.option_names()})

    @classmethod
    def own_options(cls, given: Json) -> Json:
        """Those of `given` that this agent has, ready for its constructor."""
        own = {name: value for name, value in given.items() if name in cls.option_names()}
        return {name: cls._read(name, value) if isinstance(value, Typed) else value for name, value in own.items()}

    @classmethod
    def _read(cls, name: str, typed: str) -> object:
        try:
            shape = TypeAdapter(get_type_hints(cls)[name])
            with suppress(ValidationError):
                return shape.validate_python(str(typed))
            return shape.validate_json(typed)
        except (ValidationError, PydanticUserError, NameError):
            kind = cls.__dataclass_fields__[name].type
            shown = {"value": repr(str(typed)), "kind": getattr(kind, "__name__", kind)}
            problem = t("--option {name} cannot be {value}. Its type is {kind}.", name=name, **shown)
            raise UsageError(problem) from None

    def options(self) -> Json:
        return {name: getattr(self, name) for name in self.option_names() if not ismethod(getattr(self, name))}

    def _check_counts(self) -> None:
        for name, value in self.options().items():
            is_a_count = name.startswith("max_") or "is_a_count" in self.__dataclass_fields__[name].metadata
            if is_a_count and not (isinstance(value, int) and value >= 1):
                raise UsageError(t("{name} must be a whole number, at least 1.", name=name))
