"""What LINE's webhook delivers, reduced to what the bot needs, and whether it has been delivered before."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from database.db_connection import get_db_connection
from runtime import clock

REMEMBERED = timedelta(days=7)
WORTH_ANSWERING = timedelta(days=1)


class Mentionee(BaseModel):
    index: int = Field(ge=0)  # this and the next, in UTF-16 units
    length: int = Field(ge=0)
    type: str = "user"
    user_id: str | None = Field(None, alias="userId")
    is_self: bool | None = Field(None, alias="isSelf")


class Message(BaseModel):
    type: str
    id: str = Field("", pattern=r"^[\w-]*$")
    text: str = ""
    mentionees: list[Mentionee] = Field([], validation_alias=AliasPath("mention", "mentionees"))
    file_name: str = Field("", alias="fileName")
    file_size: int = Field(0, alias="fileSize")
    kept_by: str = Field("line", validation_alias=AliasPath("contentProvider", "type"))


class Incoming(BaseModel):
    """The SDK's own models drop a whole event for one missing field that is of no use here."""

    type: str
    mode: str = "active"
    event_id: str = Field("", validation_alias=AliasChoices("webhookEventId", AliasPath("message", "id")))
    reply_token: str | None = Field(None, alias="replyToken")
    source_type: str = Field(validation_alias=AliasPath("source", "type"))
    chat_id: str = Field(
        pattern=r"^[\w-]{0,58}\w$",
        validation_alias=AliasChoices(*(AliasPath("source", name) for name in ("groupId", "roomId", "userId"))),
    )
    sender: str = Field("", validation_alias=AliasChoices(AliasPath("source", "userId"), "sender"))
    message: Message | None = None
    bot_id: str = ""

    @property
    def session(self) -> str:
        return f"line-{self.chat_id}"

    @property
    def upload(self) -> Message | None:
        message = self.message
        return message if message and message.type in ("image", "file") and message.kept_by == "line" else None

    @property
    def in_group(self) -> bool:
        return self.source_type != "user"


class Delivery(BaseModel):
    destination: str = ""  # the bot's own id
    events: list[Any]

    def for_the_bot(self) -> list[Incoming]:
        readable = []
        for event in self.events:
            with suppress(ValidationError):  # LINE adds new kinds without notice
                readable.append(Incoming.model_validate(event).model_copy(update={"bot_id": self.destination}))
        return [event for event in readable if event.mode == "active" and event.type in ("message", "follow", "join")]


def is_new(event: Incoming) -> bool:
    """The ids are stored, since a restart is just when LINE delivers again."""
    with get_db_connection().write() as db:
        db.execute("DELETE FROM line_events WHERE received_at < ?", ((datetime.now(UTC) - REMEMBERED).isoformat(),))
        insert, row = "INSERT OR IGNORE INTO line_events VALUES (?, ?, ?)", (clock.now(), event.model_dump_json())
        return not event.event_id or db.execute(insert, (event.event_id, *row)).rowcount > 0


def mark_answered(event: Incoming) -> None:
    with get_db_connection().write() as db:
        db.execute("UPDATE line_events SET unanswered = NULL WHERE id = ?", (event.event_id,))


def unanswered() -> list[Incoming]:
    """What was in work when the server last stopped. LINE has had its 200, and will not deliver these again."""
    with get_db_connection().read() as db:
        select = "SELECT unanswered FROM line_events WHERE unanswered NOT NULL AND received_at > ? ORDER BY rowid"
        rows = db.execute(select, ((datetime.now(UTC) - WORTH_ANSWERING).isoformat(),)).fetchall()
    return [Incoming.model_validate_json(row[0], by_alias=False, by_name=True) for row in rows]
