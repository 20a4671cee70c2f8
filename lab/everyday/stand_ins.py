"""Wikipedia and Open-Meteo, as a server on this computer that knows only the pages and places of the everyday set."""

import json
import threading
import tomllib
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from database.terms import terms
from runtime.events import Json

TODAY = "2027-03-10"
_ENOUGH_OF_THE_QUERY = 0.6  # the share of its words that a page must hold, if the query does not hold the page's title


class StandIns(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        files = [
            tomllib.loads(file.read_text(encoding="utf-8")) for file in sorted(Path(__file__).parent.glob("*.toml"))
        ]
        self._places: list[Json] = [place for file in files for place in file["places"]]
        self._pages: list[Json] = [page for file in files for page in file["pages"]]
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str, query: dict[str, str]) -> Json:
        if path == "/v1/search":
            return self._locate(query["name"], query["language"])
        if path == "/v1/forecast":
            return _forecast(self._places[int(query["latitude"])])
        return self._search(path.split("/")[1], query["gsrsearch"], int(query["gsrlimit"]))

    def _locate(self, name: str, language: str) -> Json:
        """A place's number serves as its latitude."""
        found = [
            {
                "name": place["names"][-(language == "zh")],
                "country": place["country"],
                "latitude": number,
                "longitude": 0,
            }
            for number, place in enumerate(self._places)
            if terms(name) in map(terms, place["names"])
        ]
        return {"results": found}

    def _search(self, site: str, query: str, limit: int) -> Json:
        asked = set(terms(query))

        def score(page: Json) -> float:
            title = set(terms(page["title"]))
            return (title <= asked) + len(asked & {*title, *terms(page["text"])}) / (len(asked) or 1)

        found = [page for page in self._pages if page["site"] == site and score(page) >= _ENOUGH_OF_THE_QUERY]
        best = sorted(found, key=score, reverse=True)[:limit]
        return {"query": {"pages": [{"title": page["title"], "extract": page["text"]} for page in best]}}


def _forecast(place: Json) -> Json:
    lows, highs, codes = zip(*place["days"], strict=True)
    days = [str(date.fromisoformat(TODAY) + timedelta(ahead)) for ahead in range(len(codes))]
    return {
        "current": {"time": f"{TODAY}T14:00", "temperature_2m": place["now"][0], "weather_code": place["now"][1]},
        "daily": {"time": days, "temperature_2m_min": lows, "temperature_2m_max": highs, "weather_code": codes},
    }


class _Handler(BaseHTTPRequestHandler):
    server: StandIns

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        body = json.dumps(
            self.server.answer(address.path, dict(parse_qsl(address.query, keep_blank_values=True)))
        ).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
