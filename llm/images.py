"""An OpenAI-compatible images endpoint."""

import base64
from urllib.parse import urlsplit

from llm.backends.base import Refused, Transient
from llm.backends.endpoint import Endpoint
from llm.calling.spending import purse
from llm.llm_client import LLMClient
from runtime.errors import ModelError, UsageError
from runtime.i18n import t


async def generate(llm: LLMClient, prompt: str) -> tuple[bytes | str, str]:
    """The picture, or its address, and the host that answered. It is not tried again, since each try may be charged."""
    if (paid := purse.get()) and paid.is_limited:
        raise ModelError(t("The price of a picture cannot be counted, so none is made under a budget."))
    endpoint = _endpoint(llm)
    try:
        reply = await endpoint.request("/images/generations", {"model": llm.settings.image_model, "prompt": prompt})
        first = (reply.get("data") or reply["images"])[0]
        written = first.get("b64_json") or str(first["url"])
        is_address = written.startswith(("http://", "https://"))
        picture = written if is_address else base64.b64decode(written.rpartition(",")[2])
        return picture, urlsplit(endpoint.base_url).netloc
    except (Transient, Refused) as error:
        raise ModelError(t("No picture was made ({reason}). Check IMAGE_MODEL.", reason=error)) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise endpoint.wrong_address(t("its reply holds no picture")) from None


def _endpoint(llm: LLMClient) -> Endpoint:
    """The chat model's key is used only at the chat model's address."""
    settings = llm.settings
    key = settings.image_api_key.get_secret_value() if settings.image_api_key else None
    if settings.image_base_url:
        return Endpoint(settings.image_base_url, key, "IMAGE")
    if not llm.provider.base_url:
        raise UsageError(t("The embedded model makes no pictures. Set IMAGE_BASE_URL."))
    return Endpoint(llm.provider.base_url, llm.provider.api_key, "IMAGE")
