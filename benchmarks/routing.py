"""How often the default team's coordinator hands a request to the right member, on the configured model.

python -m benchmarks.routing

The requests are model-written and model-labelled. A run stops at its first hand-off.
"""

from agent.team_agent import TeamAgent
from runtime.errors import RunStopped
from runtime.events import Event, HandedOff

WEATHER, TRANSLATION = "weather_assistant", "translation_assistant"
REQUESTS = {
    "How warm is it in Paris right now?": WEATHER,
    "Will I need an umbrella in Taipei tomorrow?": WEATHER,
    "Give me the three-day forecast for Oslo.": WEATHER,
    "Is it snowing in Harbin?": WEATHER,
    "台北今天天氣如何？": WEATHER,
    "Put 'the library closes at six' into German.": TRANSLATION,
    "How do you say thank you in Japanese?": TRANSLATION,
    "What does 'la cuenta, por favor' mean in English?": TRANSLATION,
    "Translate 'it is raining today' into Italian.": TRANSLATION,
    "请把“早上好”翻译成英文。": TRANSLATION,
}


def route_of(request: str) -> str:
    takers = []

    def stop_at_hand_off(event: Event) -> None:
        if isinstance(event, HandedOff):
            takers.append(event.taker)
            raise RunStopped

    response = TeamAgent().run_sync(request, listeners=[stop_at_hand_off])
    return takers[0] if takers else f"nobody ({response.error or response.answer})"


if __name__ == "__main__":
    routes = {request: route_of(request) for request in REQUESTS}
    for request, route in routes.items():
        print(f"{request} -> {route}")
    print(f"{len(routes.items() & REQUESTS.items())} of {len(REQUESTS)} right")
