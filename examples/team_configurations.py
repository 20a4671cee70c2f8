"""The same two requests under three configurations of the default team: what is really sent, and where they go.

python -m examples.team_configurations
"""

from agent.core.team import DEFAULT_TEAM, Member
from agent.team_agent import TeamAgent
from runtime.events import Event, HandedOff, WireRequest
from runtime.terminal import screen

REQUESTS = ["What is the weather in Taipei?", "Translate 'good evening' into French."]
OWN_MESSAGE = "Use transfer_to_agent: weather_assistant for the weather, translation_assistant for translations."


def configurations() -> dict[str, Member]:
    team = Member.from_file(DEFAULT_TEAM)
    unnamed = {"add_name_to_instruction": False}
    members = [member.model_copy(update=unnamed) for member in team.members]
    return {
        "defaults": team,
        "no name": team.model_copy(update=unnamed | {"members": members}),
        "custom transfer message": team.model_copy(update={"default_transfer_message": OWN_MESSAGE}),
    }


def observe(team: Member, request: str) -> dict[str, str]:
    events: list[Event] = []
    response = TeamAgent(team=team).run_sync(request, listeners=[events.append])
    first_sent: dict[str, str] = {}  # by the place of the member who sent it
    for event in events:
        if isinstance(event, WireRequest):
            first_sent.setdefault(event.place.partition("/")[0], event.messages[0]["content"])
    route = [team.name, *(event.taker for event in events if isinstance(event, HandedOff))]
    return {
        "instructions": "\n\n".join(
            f"[{name}]\n{text}" for name, text in zip(route, first_sent.values(), strict=False)
        ),
        "route": " -> ".join(route),
        "answer": response.error or response.answer,
    }


def main() -> None:
    teams = configurations()
    for request in REQUESTS:
        seen = [observe(team, request) for team in teams.values()]
        screen.show_result(f"\n{request}\n")
        screen.show_table(["", *teams], [[row, *(one[row] + "\n" for one in seen)] for row in seen[0]])


if __name__ == "__main__":
    screen.run_program(main)
