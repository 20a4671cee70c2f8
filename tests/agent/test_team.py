import asyncio
import json

import pytest

from agent.core.team import Member
from agent.team_agent import TeamAgent
from examples import team_configurations
from lab.replay.replay import replay
from runtime.errors import UsageError
from runtime.events import HandedOff
from runtime.record.run_store import RunStore
from tests.support import ROOT
from tests.support.model import act, calculate, call, words_of
from tests.support.runs import notices, of_type, run

HELP_DESK = ROOT / "examples" / "help_desk.toml"


def to(name):
    return act(call("transfer_to_agent", {"agent_name": name}))


def work(**options):
    return run("a request", TeamAgent, **{"tool_names": None, **options})


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def route(response):
    return [event.taker for event in of_type(response, HandedOff)]


def test_the_default_team_hands_over_to_a_member_with_its_own_instruction_and_tool(model):
    translate = call("translate", {"text": "cat", "target_language": "French"})
    model.script(to("translation_assistant"), act(translate), "chat", "It is chat.")
    response = work(model="chosen")
    assert (response.answer, response.tool_calls[1].result) == ("It is chat.", "chat")
    assert list(map(offered, model.requests[:2])) == [["transfer_to_agent"], ["translate"]]
    assert model.text(1).startswith("Your name is translation_assistant.")
    assert list(map(words_of, model.requests[1]["messages"][1:])) == ["a request"]
    assert {request["model"] for request in model.requests} == {"chosen"}


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"default_transfer_message": "Mine."}, "Your name is boss.\n\nLead.\n\nMine."),
        ({"default_transfer_message": ""}, "Your name is boss.\n\nLead."),
        ({"default_transfer_message": "", "add_name_to_instruction": False}, "Lead."),
        ({"add_name_to_instruction": False}, "Lead.\n\nThese agents can take over a request:\n- aide: helps\n"),
    ],
)
def test_the_instruction_follows_the_options(model, options, sent):
    model.script("done")
    work(team=Member(name="boss", instruction="Lead.", members=[Member(name="aide", description="helps")], **options))
    instruction = model.requests[0]["messages"][0]["content"]
    assert instruction.startswith(sent) if sent.endswith("\n") else instruction == sent
    assert offered(model.requests[0]) == ["transfer_to_agent"]


def test_a_nested_team_from_a_file_replays_without_the_file(model, cli, tmp_path):
    (file := tmp_path / "team.toml").write_bytes(
        HELP_DESK.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-16")
    )
    model.script(to("forecaster"), to("travel_desk"), to("interpreter"), "Bonjour.")
    result = cli("run", "team", "hello?", "--team", file, "--json")
    assert [use["is_error"] for use in json.loads(result.stdout)["tool_calls"]] == [True, False, False]
    assert "Hand-off: travel_desk -> interpreter" in result.stderr
    file.unlink()
    assert cli("runs", "replay", "--check", "last").stdout == "Bonjour.\n"


def test_members_who_pass_a_request_back_and_forth_meet_the_limit(model):
    model.script(to("travel_desk"), to("front_desk"), to("travel_desk"), "My best.")
    response = work(team=Member.from_file(HELP_DESK), max_hand_offs=3)
    assert (response.answer, response.stop_reason, len(route(response))) == ("My best.", "step_limit", 3)
    assert offered(model.requests[-1]) == []
    assert "limit of 3 hand-offs" in notices(response)


def test_the_callback_sees_and_changes_each_request_and_the_run_replays_without_it(model, home):
    def secret_number() -> int:
        """Give the number."""
        return 7

    def callback(request):
        seen.append((request.member, len(request.messages)))
        request.messages[0]["content"] += " Be brief."

    seen, team = [], Member(name="boss", members=[Member(name="aide", tools=[secret_number])])
    model.script(to("aide"), act(call("secret_number", {})), "7")
    work(team=team, before_model_callback=callback)
    assert seen == [("boss", 2), ("aide", 2), ("aide", 4)]
    assert [model.text(index).count("Be brief.") for index in range(3)] == [1, 1, 1]
    assert asyncio.run(replay(RunStore(home).open("last"), check=True)).tool_calls[1].result == "7"


def test_named_tools_are_all_that_the_team_has(model):
    model.script(calculate("1"), to("weather_assistant"), "No idea.")
    assert work(tool_names=["calculator"]).answer == "No idea."
    assert list(map(offered, model.requests[1:])) == [["calculator", "transfer_to_agent"], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "name: Field required"),
        ("name = “a”", "curly quotes"),
        ('name = "a"\n[[members]]\nname = "b"\ninstructions = "x"', "members.1.instructions"),
        ('name = "a"\n[[members]]\nname = "a"', "the name a is taken"),
        ('name = "a"\ntools = ["calculater"]', "no tool called calculater"),
        (
            "".join(f'name = "m{n}"\n[[{".".join(["members"] * (n + 1))}]]\n' for n in range(9)) + 'name = "z"',
            "8 levels",
        ),
        ("name = " + "[" * 5000, "not a team"),
    ],
    ids=range(7),
)
def test_a_bad_team_file_is_explained(model, cli, tmp_path, text, cause):
    (tmp_path / "team.toml").write_text(text, encoding="utf-8")
    result = cli("run", "team", "hello?", "--team", "team.toml")
    assert (result.returncode, model.requests) == (2, [])
    assert cause in result.stderr


def test_a_team_file_is_only_for_the_team(model, cli):
    assert "option team is for another agent" in cli("run", "react", "hello?", "--team", HELP_DESK).stderr
    model.otherwise = "hi"
    assert cli("compare", "hello?", "--agents", "team", "--team", HELP_DESK).returncode == 0
    assert any("front_desk" in model.text(index) for index in range(2))
    with pytest.raises(UsageError):
        TeamAgent(max_hand_offs=0)


def test_the_example_shows_each_configuration(model, capsys):
    model.otherwise = lambda body: to("translation_assistant") if "transfer_to_agent" in offered(body) else "Done."
    team_configurations.main()
    shown = capsys.readouterr().out
    assert shown.count("coordinator -> translation_assistant") == 6
    assert (shown.count("Your name is coordinator."), shown.count("Use transfer_to_agent:")) == (4, 2)
