"""What a task's runs came to. The checks read it, and so may a scorer of the user's own."""

from dataclasses import dataclass, field

from runtime.events import Json


@dataclass(frozen=True)
class Outcome:
    reply: str | None  # the last one; None if the run failed
    calls: list[Json]  # each with its name, arguments and is_error. Straight after a run, also with its result
    sources: list[str] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)  # the whole talk, each with its role and content
    state_at_first: Json = field(default_factory=dict)
    state: Json = field(default_factory=dict)
    world: object = None  # the object of the world itself
