"""A world: a made-up place in which an agent acts, like a shop. Its methods are tools, and its data is the state."""

import ast
import asyncio
import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, get_type_hints

from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.events import Json, WorldChanged
from runtime.i18n import t
from runtime.own_copies import own_copy
from tools.tool import FunctionTool, Tool

_MOST_CHARACTERS_SHOWN = 20_000  # of a whole state, in a run file


class World:
    """Each public method with a docstring is a tool. Each conversation and each scenario gets a new object."""

    name: ClassVar[str]  # by default that of the class, in small letters
    policy: str | Path = ""  # the rules that the agent is told: a text, or a prompt file

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())


SHIPPED = {"shop": "tools.builtin.shop.world:Shop", "shop-zh": "tools.builtin.shop.world:ChineseShop"}
OWN_WORLDS: dict[str, type[World]] = {}  # from plugins


def world_called(name: str) -> type[World]:
    if name not in OWN_WORLDS | SHIPPED:
        known = ", ".join(OWN_WORLDS | SHIPPED)
        raise UsageError(
            t(
                "There is no world called {name}. Choose from: {known}; or load it with --plugin.",
                name=name,
                known=known,
            )
        )
    return own_copy(OWN_WORLDS[name]) if name in OWN_WORLDS else resolve_name(SHIPPED[name])


class OpenWorld:
    """One object of a world, with what the playground does to it."""

    def __init__(self, kind: type[World]) -> None:
        self.kind, self.world = kind, _new(kind)
        self._at_first = self._texts()

    def tools(self) -> list[Tool]:
        methods = (name for kind in reversed(self.kind.__mro__) for name in vars(kind) if name[0] != "_")
        bound = (getattr(self.world, name) for name in dict.fromkeys(methods))
        return [_WorldTool(method, self) for method in bound if inspect.ismethod(method) and method.__doc__]

    def state(self) -> Json:
        public = (name for name in dir(self.world) if name[0] != "_" and name not in ("name", "policy"))
        return as_state({name: getattr(self.world, name) for name in public})

    def shown(self) -> Json:
        """The state, unless it is too large to record with each run."""
        return state if len(json.dumps(state := self.state())) <= _MOST_CHARACTERS_SHOWN else {}

    def saved(self) -> dict[str, str]:
        """The attributes that have changed, as text. `restore` takes them."""
        return dict(sorted(self._texts().items() - self._at_first.items()))

    def restore(self, saved: dict[str, str]) -> None:
        if saved == self.saved():
            return
        values = vars(_new(self.kind))
        for name, text in saved.items():
            try:
                value = ast.literal_eval(text)
                hint = get_type_hints(self.kind).get(name)
                values[name] = value if hint is None else TypeAdapter(hint).validate_python(value)
            except (ValueError, SyntaxError, TypeError, NameError, RecursionError, PydanticUserError):
                problem = t(
                    "The world cannot be taken up again. Give {name} a type annotation in its class.", name=name
                )
                raise UsageError(problem) from None
        vars(self.world).clear()  # the same object, since the tools are its methods
        vars(self.world).update(values)

    def _texts(self) -> dict[str, str]:
        """Plain data is its own Python text. An attribute with a type annotation may also hold dates or dataclasses."""
        annotated = {name for kind in self.kind.__mro__ for name in inspect.get_annotations(kind)}
        return {
            name: repr(to_jsonable_python(value, fallback=repr) if name in annotated else value)
            for name, value in vars(self.world).items()
            if not callable(value) and (name in annotated or not _has_no_text(value))
        }


def _has_no_text(value: object) -> bool:
    """Such as a lock or a connection. It cannot be saved, so a world that is taken up again gets a new one."""
    return repr(value).startswith("<")


def _new(kind: type[World]) -> World:
    """With its own copy of any data that stands in the class or in a module, where all objects would share it."""
    world = kind()
    given = {name: inspect.getattr_static(world, name) for name in dir(world) if not name.startswith("__")}
    with suppress(TypeError):  # it holds something that cannot be copied, such as an open file
        vars(world).update(deepcopy({name: one for name, one in given.items() if isinstance(one, dict | list | set)}))
    return world


class _WorldTool(FunctionTool):
    def __init__(self, method: Any, opened: OpenWorld) -> None:
        super().__init__(method, may_loop=True)
        self._opened = opened

    async def run(self, arguments: Json, ctx: RunContext) -> object:
        async with ctx.keep("acting", asyncio.Lock):  # one call at a time, so a world needs no locks of its own
            before, saved = self._opened.state(), self._opened.saved()
            try:
                return deepcopy(await super().run(arguments, ctx))
            finally:
                if saved != (now := self._opened.saved()):
                    ctx.emit(WorldChanged(changes=list(changes(before, self._opened.state())), saved=now))


def as_state(values: dict[str, object]) -> Json:
    data = {name: value for name, value in values.items() if not (callable(value) or inspect.ismodule(value))}
    state: Json = to_jsonable_python(data, fallback=str, inf_nan_mode="strings")
    return state


def parts_of(value: object) -> Json | None:
    """By key, or in a list by position."""
    listed = {str(place): item for place, item in enumerate(value)} if isinstance(value, list) else None
    return value if isinstance(value, dict) else listed


def changes(before: object, after: object, path: str = "") -> Iterator[Json]:
    """Each has a `path`, such as orders.A17.status, and the values `before` and `after`."""
    if (old := parts_of(before)) is not None and (new := parts_of(after)) is not None:
        for key in old | new:
            yield from changes(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif before != after:
        yield {"path": path, "before": before, "after": after}


def by_path(value: object, path: str = "") -> Json:
    """Every part of a state, at every depth."""
    found = {path: value} if path else {}
    for key, part in (parts_of(value) or {}).items():
        found |= by_path(part, f"{path}.{key}" if path else key)
    return found
