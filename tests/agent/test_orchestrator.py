import asyncio

import pytest

from agent.orchestrator_agent import OrchestratorAgent
from lab.replay.fork import Changes, fork
from lab.replay.replay import replay
from runtime.record.run_store import RunStore
from runtime.text.chinese import in_traditional, script_of
from tests.support.model import words_of
from tests.support.runs import notices, run
from tools.tool_manager import ToolManager

CLEAR = {"question": "The clear question?"}


def plan(*calls):
    return {"calls": [{"id": f"E{n}", "tool": tool, "arguments": given} for n, (tool, given) in enumerate(calls, 1)]}


def sums(*expressions):
    return plan(*(("calculator", {"expression": text}) for text in expressions))


def orchestrate(task="a task", **options):
    return run(task, OrchestratorAgent, **options)


def test_each_stage_gets_what_it_needs_and_shows_in_the_trace(model, cli):
    model.script(CLEAR, sums("6*7", "2+2"), "42 and 4")
    result = cli("run", "orchestrator", "my own words", "--tools", "calculator")
    assert result.stdout == "42 and 4\n"
    assert "my own words" not in model.text(1)
    assert "Solve a sum" in model.text(1)
    assert all(text in model.text(2) for text in ("my own words", "The clear question?", "Result: 42", "Result: 4"))
    stages = ["Rewrite", "The clear question?", "Plan", "#E2 = calculator", "in parallel", "Observation", "Synthesis"]
    assert sorted(stages, key=result.stderr.index) == stages


def test_a_call_starts_as_soon_as_its_own_input_is_ready(model, home):
    last_began = asyncio.Event()

    async def step(name: str) -> str:
        """Do a step."""
        if name == "slow":
            await asyncio.wait_for(last_began.wait(), 10)
        elif name == "after QUICK":
            last_began.set()
        return name.upper()

    model.script(CLEAR, plan(*(("step", {"name": name}) for name in ("after #E3", "slow", "quick"))), "done")
    response = orchestrate(tools=ToolManager([step]), tool_names=None)
    assert {use.result for use in response.tool_calls} == {"AFTER QUICK", "SLOW", "QUICK"}
    assert asyncio.run(replay(RunStore(home).open("last"), check=True)).answer == "done"


@pytest.mark.parametrize(
    ("first", "second", "result"), [("1/3", "#E1 * 3", "1"), ("2 - 5", "#E1^2", "9"), ("7", "#E1", "7")]
)
def test_a_number_keeps_its_value_in_the_next_call(model, first, second, result):
    model.script(CLEAR, sums(first, second), "done")
    assert orchestrate().tool_calls[1].result == result


def test_a_part_of_a_json_result_can_be_passed_on(model):
    def rows() -> dict:
        """Give rows."""
        return {"rows": [{"城市": "Ghent", "sizes": [3, 4]}]}

    def use(city: str, sizes: list[int]) -> str:
        """Use them."""
        return f"{city} {sum(sizes)}"

    good, bad = {"city": "in #E1.rows[0].城市.", "sizes": "#E1.rows[0].sizes"}, {"city": "#E1.rows[1]", "sizes": []}
    model.script(CLEAR, plan(("rows", {}), ("use", good), ("use", bad)), "done")
    assert orchestrate(tools=ToolManager([rows, use]), tool_names=None).tool_calls[1].result == "in Ghent. 7"
    assert "has no part .rows[1]" in model.text(2)


@pytest.mark.parametrize(
    ("flawed", "told"),
    [
        (sums("#E2", "#E1"), "cycle"),
        (sums("#E1 + 1"), "cycle"),
        (plan(("crystal_ball", {})), "no tool called crystal_ball"),
        (sums("#E9"), "no call has that id"),
        ({"calls": sums("1")["calls"] * 2}, "Two calls have the id E1"),
        (sums(*"1" * 17), "the limit is 16"),
    ],
)
def test_a_flawed_plan_goes_back_to_the_planner(model, flawed, told):
    model.script(CLEAR, flawed, sums("1+1"), "2")
    response = orchestrate()
    assert told in model.requests[2]["messages"][-1]["content"]
    assert (response.answer, len(response.tool_calls)) == ("2", 1)


def test_a_planner_that_never_mends_its_plan_is_an_error(model):
    model.script(CLEAR, *[sums("#E1")] * 3)
    response = orchestrate()
    assert (response.stop_reason, response.tool_calls) == ("error", [])
    assert "cycle" in response.error


def test_a_failure_and_what_it_held_up_reach_the_synthesis(model):
    model.script(CLEAR, sums("1/0", "#E1 + 1", "5"), "partly")
    response = orchestrate()
    assert "FAILED: Error: Division by zero" in model.text(2)
    assert "FAILED: Not run: it needs #E1" in model.text(2)
    assert "#E2 was not run" in notices(response)
    assert [use.is_error for use in response.tool_calls] == [True, False]


def test_an_empty_plan_is_answered_directly_and_a_follow_up_is_rewritten_from_the_conversation(model, cli):
    model.script(CLEAR, plan(), "Sunny today.", CLEAR, plan(), "Rain.")
    result = cli("chat", "--agent", "orchestrator", "--tools", "calculator", typed="Weather in Ghent?\nand tomorrow?\n")
    assert words_of(model.requests[2]["messages"][-1]) == "Weather in Ghent?"
    assert "user: Weather in Ghent?\nassistant: Sunny today.\n\nLast message: and tomorrow?" in model.text(3)
    assert result.stdout == "Sunny today.\nRain.\n"


def test_a_fork_that_edits_a_result_runs_its_dependants_again(model, home):
    model.script(CLEAR, sums("2", "#E1 * 10"), "20", "70")
    orchestrate()
    forked = asyncio.run(fork(RunStore(home).open("last"), 3, Changes(tool_result="7", tool_call=1)))
    assert [use.result for use in forked.tool_calls] == ["7", "70"]
    assert asyncio.run(replay(RunStore(home).open("last"), check=True)).answer == "70"


@pytest.mark.parametrize(
    ("task", "answer"),
    [
        ("台北明天天氣如何？", "台北明天會下雨。"),
        ("台北明天天气如何？", "台北明天会下雨。"),
        ("請用簡體回答", "台北明天会下雨。"),
    ],
)
def test_traditional_chinese_in_gives_traditional_chinese_out(model, task, answer):
    model.script(CLEAR, plan(), "台北明天会下雨。")
    assert orchestrate(task).answer == answer
    assert ("Traditional" in model.text(2)) == ("會" in answer)


def test_conversion_leaves_alone_what_is_right_already():
    kept = "皇后住在三里外的台南。`变量` 「说明」 学校へ行く。"
    assert in_traditional(kept + "头发和后来。") == kept + "頭髮和後來。"
    texts = ["這個", "这个", "你好", "東京の天気", "What does the character 愛 mean?", "解 x^2 = 4，謝謝"]
    assert list(map(script_of, texts)) == ["zh-Hant", "zh-Hans", "zh-Hans", None, None, "zh-Hant"]


def test_a_follow_up_that_fits_both_scripts_keeps_the_conversations(model):
    agent = OrchestratorAgent(tool_names=[])
    model.script({"question": "?"}, "晴天。", {"question": "?"}, "明天会下雨。")
    agent.run_sync("台北今天天氣如何？")
    assert agent.run_sync("那明天呢？").answer == "明天會下雨。"
