"""What a server's error reply means. Providers use the same status for different things, so the words decide too."""

import json
import re
from contextlib import suppress

import httpx2

from llm.backends.base import Refused, Throttled, Transient
from runtime.errors import SetUpError
from runtime.i18n import t
from runtime.network import wait_asked_for
from runtime.secrets import redact
from runtime.text.strings import one_line

_NO_CREDIT = re.compile(
    r"balance.{0,20}(insufficient|too low)|insufficient.{0,20}balance|余额不足|code 30001"
    r"|arrearage|overdue.?payment|account.{0,30}overdue|FreeTierOnly|free allocated quota",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"API.?key (is )?(not valid|invalid|expired)|(invalid|incorrect|valid) API.?key", re.IGNORECASE)
_NO_SUCH_MODEL = r"^(the )?model (\S+ )?(not found|(does )?not exist)"
# OpenAI's code for an empty account is DashScope's for too many tokens in a minute.
_FROM_DASHSCOPE = re.compile(r"token-limit|aliyun|alibabacloud|allocated quota|throttling", re.IGNORECASE)
# llama.cpp and Ollama report these with status 500, though no retry can help.
_BAD_REQUEST_IN_DISGUISE = re.compile(r"--jinja|context (size|length|window)|image input|multimodal", re.IGNORECASE)


def for_status(response: httpx2.Response, url: str, prefix: str, provider: str) -> Exception:
    """`prefix` starts the names of the settings that the message points to."""
    body: object = (text := response.text.strip()) or response.reason_phrase
    with suppress(ValueError):
        body = json.loads(text)
    status, complaint = response.status_code, _error_text(body)
    values = {"status": status, "complaint": complaint, "prefix": prefix, "url": url}
    over_quota = "insufficient_quota" in text
    too_fast = over_quota and (provider == "dashscope" or _FROM_DASHSCOPE.search(url + text))
    if status == 402 or _NO_CREDIT.search(f"{complaint} {text[:2000]}") or (over_quota and not too_fast):
        return SetUpError(t("The account has no credit left (HTTP {status}: {complaint}). Top it up.", **values))
    is_about_the_input = re.search("flagged|moderation|content.?(policy|filter)", complaint, re.IGNORECASE)
    if (status in (401, 403) and not is_about_the_input) or _WRONG_KEY.search(complaint):
        return SetUpError(
            t("{url} refused the API key (HTTP {status}: {complaint}). Check {prefix}_API_KEY.", **values)
        )
    names_the_model = re.search(r"\bmodel\b" if status == 404 else _NO_SUCH_MODEL, complaint, re.IGNORECASE)
    if names_the_model and "tool" not in complaint:
        return SetUpError(
            t("The server has no such model ({complaint}). Check {prefix}_MODEL; with Ollama, pull it first.", **values)
        )
    if status in (404, 405) and "tool" not in complaint:
        return wrong_address(url, prefix, f"HTTP {status}")
    reason, wait = f"HTTP {status}: {complaint}", wait_asked_for(response.headers, text)
    if "request too large" in complaint.lower():  # for one minute's allowance, so no wait can help
        return Refused(reason)
    if status == 429 or too_fast or (status == 503 and wait):
        return Throttled(reason, wait)
    if status in (408, 409) or (status >= 500 and not _BAD_REQUEST_IN_DISGUISE.search(complaint)):
        return Transient(reason)
    return Refused(reason)


def for_error_object(reply: object) -> Exception:
    """An error that came with the status 200, as the whole reply or in the middle of a stream."""
    complaint = _error_text(reply)
    if re.search(r"rate.?limit|too many requests|throttl|token-limit|'code': '?429", str(reply), re.IGNORECASE):
        return Throttled(complaint, wait_asked_for({}, str(reply)))
    refused = re.search(r"context|invalid|not support|unsupported", complaint, re.IGNORECASE)
    return Refused(complaint) if refused else Transient(complaint)


def wrong_address(url: str, prefix: str, sign: str) -> SetUpError:
    values = {"url": url, "sign": sign, "prefix": prefix}
    if re.search(r"[^/]/v\d+\w*(/|$)", url):
        return SetUpError(t("{url} is not an OpenAI-compatible API ({sign}). Check {prefix}_BASE_URL.", **values))
    return SetUpError(
        t("{url} is not an OpenAI-compatible API ({sign}). Is /v1 missing from {prefix}_BASE_URL?", **values)
    )


def _error_text(body: object) -> str:
    """Providers wrap the message in objects and lists of their own. SiliconFlow tells the cause only by a number."""
    code = None
    while True:
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict) and (key := next((k for k in ("error", "message", "detail") if body.get(k)), None)):
            body, code = body[key], body.get("code", code)
        else:
            return one_line(redact(str(body)), 300) + f" (code {code})" * bool(re.fullmatch(r"\d{4,6}", str(code)))
