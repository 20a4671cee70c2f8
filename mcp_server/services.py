"""The web services behind the bundled tools. Only the text of a `ToolError` reaches the model."""

import asyncio
import re
from datetime import date
from typing import Any

import httpx2
from mcp.server.mcpserver.exceptions import ToolError

from mcp_server.places import best_place, split_place
from runtime.errors import describe
from runtime.network import client_options, wait_asked_for
from runtime.secrets import redact
from runtime.settings import get_settings
from runtime.text.strings import one_line

TIMEOUT_SECONDS = 15
THROTTLE_SECONDS = 20  # of waiting in all, which leaves the tool time to answer within its own limit
_SKIES = [
    (0, "clear"), (3, "cloudy"), (48, "fog"), (57, "drizzle"), (67, "rain"),
    (77, "snow"), (82, "showers"), (86, "snow showers"), (99, "thunderstorm"),
]  # fmt: skip


async def search_wikipedia(query: str, language: str) -> str:
    language = language.strip().lower().replace("_", "-") or _language_of(query)
    if not re.fullmatch(r"([a-z]{2,3}|simple)(-[a-z]{2,8})?", language):  # it becomes part of a host name
        raise ToolError("language must be a Wikipedia language code, such as en, zh or ja.")
    site = get_settings().wikipedia_base_url.replace("{lang}", language.partition("-")[0])
    found = await _get(
        "Wikipedia",
        f"{site}/w/api.php",
        {"action": "query", "format": "json", "formatversion": 2, "generator": "search", "gsrsearch": query[:300]}
        | {"gsrlimit": 3, "prop": "extracts", "exintro": 1, "explaintext": 1}
        | ({"variant": language} if language.startswith("zh-") else {}),
    )
    pages = sorted(found.get("query", {}).get("pages", []), key=lambda page: page.get("index", 0))
    entries = [f"{page['title']}: {one_line(page.get('extract', ''), 900)}" for page in pages]
    return "\n\n".join(entries) or "Nothing found in Wikipedia. It finds a page best by its name alone."


async def forecast(city: str) -> str:
    place, doubt = await _locate(city)
    report = await _get(
        "Open-Meteo",
        f"{get_settings().weather_base_url}/v1/forecast",
        {"latitude": place["latitude"], "longitude": place["longitude"], "timezone": "auto", "forecast_days": 3}
        | {"current": "temperature_2m,weather_code", "daily": "temperature_2m_min,temperature_2m_max,weather_code"},
    )
    now, daily = report.get("current", {}), report.get("daily", {})
    where = ", ".join(filter(None, dict.fromkeys([place["name"], place.get("admin1"), place.get("country")])))
    current = f"{now.get('temperature_2m')} °C and {_sky(now.get('weather_code'))}"
    lines = [f"The weather in {where} now, at {str(now.get('time'))[-5:]}: {current}.", "Forecast:"]
    columns = [daily.get(name, []) for name in ("time", "temperature_2m_min", "temperature_2m_max", "weather_code")]
    lines += [
        f"{label} ({date.fromisoformat(day):%A} {day}): low {low} °C, high {high} °C, {_sky(code)}."
        for label, day, low, high, code in zip(("Today", "Tomorrow", "The day after"), *columns, strict=False)
    ]
    return "\n".join(filter(None, [doubt, *lines, "Source: Open-Meteo.com"]))


async def _locate(city: str) -> tuple[Any, str]:
    """The place, and any doubt. The geocoder takes a bare name, and matches a two-character one only exactly."""
    name, regions = split_place(city)
    spellings = [name, f"{name}市", f"{name.replace('台', '臺')}市"] if _language_of(name) == "zh" else [name]
    for spelling in dict.fromkeys(spellings):
        url = f"{get_settings().geocoding_base_url}/v1/search"
        found = await _get("Open-Meteo", url, {"name": spelling, "count": 100, "language": _language_of(name)})
        if places := found.get("results"):
            place, unmatched = best_place(places, regions)
            return place, f"No {name} was found in {', '.join(unmatched)}. This may be another place:" * bool(unmatched)
    raise ToolError(f"No place called {city!r} was found. Try its English name, or a larger city nearby.")


async def search_web(query: str) -> str:
    import httpx
    from tavily import AsyncTavilyClient

    settings = get_settings()
    if settings.tavily_api_key is None:
        raise ToolError("Web search needs TAVILY_API_KEY.")
    url = settings.tavily_base_url
    try:
        async with httpx.AsyncClient(base_url=url, **client_options(url)) as http:
            tavily = AsyncTavilyClient(settings.tavily_api_key.get_secret_value(), api_base_url=url, client=http)
            found = await tavily.search(query[:400], max_results=5, timeout=TIMEOUT_SECONDS)
    except Exception as error:  # the SDK's errors share no base class
        raise ToolError(f"Tavily failed ({redact(describe(error))}). Try another tool.") from None
    hits = [f"{hit['title']} ({hit['url']}): {one_line(hit['content'], 600)}" for hit in found.get("results", [])]
    return "\n\n".join(hits) or "Nothing found on the web."


async def _get(service: str, url: str, parameters: dict[str, Any]) -> dict[str, Any]:
    try:
        async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS, follow_redirects=True, **client_options(url)) as http:
            response = await _with_patience(http, url, parameters)
        body = dict(response.json()) if response.status_code in (200, 400) else {"error": response.reason_phrase}
    except (httpx2.HTTPError, ValueError, TypeError, ImportError) as error:
        raise ToolError(f"{service} cannot be reached ({describe(error)}). Answer without it.") from None
    if response.is_error or body.get("error"):
        reason = one_line(str(body.get("reason") or body.get("error")), 200)
        is_anonymous = service == "Wikipedia" and response.status_code in (403, 429) and not _contact()
        advice = " It allows more requests once the user has set WIKIPEDIA_CONTACT." * is_anonymous
        raise ToolError(f"{service} refused the request (HTTP {response.status_code}: {reason}).{advice}")
    return body


async def _with_patience(http: httpx2.AsyncClient, url: str, parameters: dict[str, Any]) -> httpx2.Response:
    contact = _contact() if url.endswith("/api.php") else None  # only Wikipedia asks for it
    headers, waited = {"User-Agent": f"agent-playground/0.1 ({contact or 'an educational console app'})"}, 0.0
    for attempt in range(4):
        response = await http.get(url, params=parameters, headers=headers)
        asked = wait_asked_for(response.headers, "")
        seconds = 2**attempt if asked is None else asked
        if response.status_code not in (429, 503) or attempt == 3 or (waited := waited + seconds) > THROTTLE_SECONDS:
            break
        await asyncio.sleep(seconds)
    return response


def _contact() -> str | None:
    return get_settings().wikipedia_contact


def _language_of(text: str) -> str:
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    return "zh" if re.search("[\u3400-\u9fff]", text) else "en"


def _sky(code: int | None) -> str:
    return next((name for highest, name in _SKIES if code is not None and code <= highest), "sky unknown")
