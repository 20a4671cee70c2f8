import asyncio

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from mcp_server.services import forecast, search_web, search_wikipedia
from tests.support import services as stand_ins
from tests.support.loopback import Http, Loopback


def test_wikipedia_gives_the_best_hit_first(services):
    assert asyncio.run(search_wikipedia("turing", "zh-TW")).startswith("Alan Turing:")
    seen = services.seen[0]
    assert (seen.path, seen.query["variant"]) == ("/zh/w/api.php", "zh-tw")
    assert seen.headers["user-agent"].startswith("agent-playground/")
    assert "Nothing found" in asyncio.run(search_wikipedia("zzz", ""))


def test_a_language_cannot_change_the_host(services):
    with pytest.raises(ToolError, match="language code"):
        asyncio.run(search_wikipedia("x", "a.b/"))
    assert services.seen == []


@pytest.mark.parametrize(("city", "start"), [("台北", "台北市 now"), ("Paris, Texas", "Paris, Texas, United States")])
def test_weather_finds_the_place(city, start):
    report = asyncio.run(forecast(city))
    assert report.startswith(f"The weather in {start}")
    assert "Tomorrow (Monday 2026-03-02): low 16 °C, high 27 °C, clear." in report


def test_failures_say_what_to_do(configure):
    with pytest.raises(ToolError, match="No place"):
        asyncio.run(forecast("Nowhere"))
    configure(TAVILY_API_KEY="tvly-wrong-key")
    with pytest.raises(ToolError, match="InvalidAPIKey"):
        asyncio.run(search_web("x"))


@pytest.mark.parametrize(
    ("city", "start"),
    [
        ("Portland", "Portland, Oregon"),
        ("Portland, Maine, USA", "Portland, Maine"),
        ("Portland, ME 04101", "Portland, Maine"),
        ("Portland, ME", "Portland, Maine"),
        ("portland，me，U.S.", "Portland, Maine"),
        ("Portland, VIC", "Portland, Victoria"),
        ("Portland, UK", "Portland, England"),
        ("Portland, Peru", "No Portland was found in Peru"),
    ],
)
def test_what_follows_a_name_picks_the_place(city, start):
    assert asyncio.run(forecast(city)).removeprefix("The weather in ").startswith(start)


def test_wikipedia_is_given_a_contact_and_its_throttle_is_waited_out(configure):
    throttles = [Http({}, 429, headers={"Retry-After": seconds}) for seconds in ("0", "3600")]
    with Loopback(lambda seen: throttles.pop() if throttles else stand_ins.respond(seen)) as wikipedia:
        configure(WIKIPEDIA_BASE_URL=wikipedia.url)
        with pytest.raises(ToolError, match="WIKIPEDIA_CONTACT"):
            asyncio.run(search_wikipedia("turing", ""))
        configure(WIKIPEDIA_CONTACT="class@example.org")
        assert asyncio.run(search_wikipedia("turing", "")).startswith("Alan Turing")
    assert wikipedia.seen[-1].headers["user-agent"].endswith("(class@example.org)")
