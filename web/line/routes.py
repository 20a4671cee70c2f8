"""`POST /callback` and `POST /broadcast`. The SDK takes seconds to import, so it loads only if LINE is set up."""

import base64
import hmac

from fastapi import APIRouter, HTTPException, Request
from pydantic import ValidationError

from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings, get_settings
from web.exchange import Body, Prompt
from web.line.answers import line_agent
from web.line.bot import Bot
from web.line.incoming import Delivery
from web.turns import SharedTurns, Turns

BROADCAST_SESSION = "line-broadcast"

webhook, broadcasting = APIRouter(), APIRouter()


class BroadcastRequest(Body):
    prompt: Prompt
    dry_run: bool = False


def bot_for(settings: Settings, turns: Turns) -> Bot | None:
    secret, token = settings.line_channel_secret, settings.line_channel_access_token
    if not (secret or token):
        return None
    if not (secret and token):
        raise UsageError(_needs_settings())

    from web.line.client import LineClient

    return Bot(LineClient(token.get_secret_value(), settings.line_base_url), turns)


@webhook.post("/callback")
async def callback(request: Request) -> Json:
    """LINE's webhook. It takes the signature in X-Line-Signature, and no token."""
    bot, secret, body = request.app.state.line, get_settings().line_channel_secret, await request.body()
    if not (bot and secret):
        raise HTTPException(404, _needs_settings())
    signature = base64.b64encode(hmac.digest(secret.get_secret_value().encode(), body, "sha256"))
    if not hmac.compare_digest(signature, request.headers.get("x-line-signature", "").encode()):
        raise HTTPException(400, t("The signature is missing or wrong. Check LINE_CHANNEL_SECRET."))
    try:
        bot.receive(Delivery.model_validate_json(body))
    except ValidationError:
        raise HTTPException(400, t("That is not a LINE webhook: it needs a JSON object with events.")) from None
    return {}


@broadcasting.post("/broadcast")
async def broadcast(asked: BroadcastRequest, request: Request, turns: SharedTurns) -> Json:
    """The agent writes a message, which goes to all of the account's friends. A dry run only returns it."""
    bot: Bot | None = request.app.state.line
    if not (bot or asked.dry_run):
        raise HTTPException(409, _needs_settings())
    agent = line_agent(BROADCAST_SESSION, "broadcast")
    # Isolated, so that no memory and no earlier draft gets into a message for everyone.
    response = await turns.while_connected(request, agent.session, lambda: agent.execute(asked.prompt, isolated=True))
    sent = response.ok and not asked.dry_run
    if bot and sent:
        await bot.client.broadcast(response.answer)
    return response.to_json() | {
        "message": response.answer if response.ok else "",
        "dry_run": asked.dry_run,
        "sent": sent,
    }


def _needs_settings() -> str:
    return t("LINE needs both LINE_CHANNEL_SECRET and LINE_CHANNEL_ACCESS_TOKEN. Set them, and start the server again.")
