"""Stand-ins for Wikipedia, Open-Meteo and Tavily."""

from tests.support.loopback import Http

PLACES = {
    "taipei": [{"name": "Taipei", "country": "Taiwan", "latitude": 25.0, "longitude": 121.5}],
    "台北市": [{"name": "台北市", "latitude": 25.0, "longitude": 121.5}],
    "paris": [
        {"name": "Paris", "country": "France", "latitude": 48.9, "longitude": 2.3},
        {"name": "Paris", "country": "United States", "admin1": "Texas", "latitude": 33.7, "longitude": -95.6},
    ],
    "portland": [
        {"name": "Portland", "country": country, "country_code": code, "admin1": state, "latitude": 1, "longitude": 1}
        for state, country, code in (
            ("Oregon", "United States", "US"),
            ("Maine", "United States", "US"),
            ("Victoria", "Australia", "AU"),
            ("England", "United Kingdom", "GB"),
        )
    ],
}
PAGES = [
    {"index": 2, "title": "Turing machine", "extract": "A Turing machine is a model of computation."},
    {"index": 1, "title": "Alan Turing", "extract": "Alan Turing was a mathematician, born in London in 1912."},
]
FORECAST = {
    "current": {"time": "2026-03-01T09:00", "temperature_2m": 21.5, "weather_code": 61},
    "daily": {
        "time": ["2026-03-01", "2026-03-02"],
        "temperature_2m_min": [17, 16],
        "temperature_2m_max": [23, 27],
        "weather_code": [61, 0],
    },
}


def respond(seen):
    if seen.path.endswith("/w/api.php"):
        return {"query": {"pages": PAGES}} if "turing" in seen.query["gsrsearch"].lower() else {"batchcomplete": True}
    if seen.path == "/v1/search":
        return {"results": found} if (found := PLACES.get(seen.query["name"].lower())) else {}
    if seen.path == "/v1/forecast":
        return FORECAST
    if seen.path == "/search" and seen.headers["authorization"] == "Bearer tvly-good-key":
        return {"results": [{"title": "MCP", "url": "https://example.org", "content": "A protocol.", "score": 1}]}
    return Http({"detail": {"error": "Unauthorized"}}, 401)


def settings(url):
    return {
        "WIKIPEDIA_BASE_URL": url + "/{lang}",
        "WEATHER_BASE_URL": url,
        "GEOCODING_BASE_URL": url,
        "TAVILY_BASE_URL": url,
        "TIKTOKEN_VOCABULARY_URL": url + "/vocabulary",
    }
