import asyncio

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from mcp_server.services import forecast, search_web, search_wikipedia


def test_wikipedia_gives_the_best_hit_first(services):
    assert asyncio.run(search_wikipedia("turing", "zh-TW")).startswith("Alan Turing:")
    seen = services.seen[0]
    assert (seen.path, seen.query["variant"]) == ("/zh/w/api.php", "zh-tw")
    assert seen.headers["user-agent"].startswith("agent-playground/")
    assert "nothing" in asyncio.run(search_wikipedia("zzz", ""))


def test_a_language_cannot_change_the_host(services):
    with pytest.raises(ToolError, match="language code"):
        asyncio.run(search_wikipedia("x", "a.b/"))
    assert services.seen == []


@pytest.mark.parametrize(("city", "start"), [("台北", "台北市, now"), ("Paris, Texas", "Paris, Texas, United States")])
def test_weather_finds_the_place(city, start):
    report = asyncio.run(forecast(city))
    assert report.startswith(start)
    assert "2026-03-02: 16 to 27 °C, clear." in report


def test_failures_say_what_to_do(configure):
    with pytest.raises(ToolError, match="No place"):
        asyncio.run(forecast("Nowhere"))
    configure(TAVILY_API_KEY="tvly-wrong-key")
    with pytest.raises(ToolError, match="InvalidAPIKey"):
        asyncio.run(search_web("x"))
