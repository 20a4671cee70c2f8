import pytest

from agent.parts.number_puzzle import NumberPuzzle
from agent.parts.thoughts import Rules, Thought, runs_on
from agent.tree_agent import TreeAgent
from lab.scoring.programs import reaches_target
from runtime.events import PhaseStart, Searched
from tests.support.model import say
from tests.support.runs import of_type, run

PUZZLE = "Use each of the numbers 2 3 4 once, with + - * / and brackets, to make 20."


def followed(response):
    return [event.detail for event in of_type(response, PhaseStart)]


def test_it_follows_the_best_backs_up_and_lets_the_checker_compute(model, cli, tmp_path):
    model.script("2 * 4 = 99\n2 + 3\n7 + 1\n3 + 2", "3 8: sure\n4 5: maybe", "3 + 8\n3 * 8", "4 × 5")
    done = cli("run", "tree", PUZZLE, "--option", "breadth=1")
    assert reaches_target(done.stdout, [2, 3, 4], 20).correct and len(model.requests) == 4
    drawing = ["|- 2 * 4 = 8 [3 8]  sure", "|  `- (2 not followed)", "|- * 2 + 3 = 5 [4 5]  maybe"]
    assert "\n  ".join(drawing) in done.stderr and "checker refused: 1" in done.stderr
    assert cli("runs", "replay", "--check", "last").stdout == done.stdout
    cli("runs", "export", "last", "-o", "page.html")
    assert "\n".join(drawing) in (tmp_path / "page.html").read_text(encoding="utf-8")
    model.script("5 * 4")
    assert "(2 + 3) * 4 = 20" in cli("runs", "fork", "last", "--at", 4).stdout


def test_a_thought_that_was_ruled_out_is_followed_last(model):
    model.script("2 + 3\n2 * 4", "impossible\nmaybe", "3 + 8", "4 * 5")
    assert followed(run(PUZZLE, TreeAgent)) == ["", "2 * 4 = 8 [3 8]", "2 + 3 = 5 [4 5]"]


def test_a_list_that_never_ends_is_read_only_as_far_as_needed(model, cli):
    steps, verdicts = "2 * 4\n2 + 3\n" + "2 + 3\n" * 200, "impossible\nsure\n" + "impossible\n" * 200
    model.script(say(steps, finish="length"), say(verdicts, finish="length"), "4 * 5")
    done = cli("run", "tree", PUZZLE, "--option", "breadth=1")
    assert reaches_target(done.stdout, [2, 3, 4], 20).correct and len(model.requests) == 3
    assert cli("runs", "replay", "--check", "last").stdout == done.stdout


def test_the_budget_ends_a_search_that_finds_nothing(model):
    model.otherwise = "I do not know."
    response = run(PUZZLE, TreeAgent, max_expansions=4)
    assert (response.stop_reason, response.model_calls, of_type(response, Searched)[0].solution) == (
        "step_limit",
        4,
        [],
    )


def test_any_task_can_be_searched_and_a_check_refuses_a_wrong_end(model):
    model.script("1. Add.\n2. Final answer: 5", "1. fine: sure", "- It is 4. Final answer: 4")
    response = run("2 + 2?", TreeAgent, check=lambda answer: answer.endswith("4"))
    assert response.answer == "Add.\nIt is 4. Final answer: 4"


def test_depth_limits_a_path(model):
    model.script("One.", "sure", "Two.", "sure", "Other.", "maybe")
    assert followed(run("Count.", TreeAgent, depth=2, max_expansions=3)) == ["", "One.", ""]


def test_a_task_may_bring_its_own_rules(model):
    class Palindromes(Rules):
        def follow(self, thought, step):
            return Thought(step, is_final=True, verdict="solved" if step == step[::-1] else "refused")

    model.script("apple\nlevel")
    assert run("A palindrome.", TreeAgent, rules=Palindromes()).answer == "level"


def test_the_search_at_random_asks_no_model_and_replays(model, cli):
    done = cli("run", "tree", PUZZLE, "--option", "at_random=true", "--option", "proposals=20")
    assert reaches_target(done.stdout, [2, 3, 4], 20).correct and model.requests == []
    assert cli("runs", "replay", "--check", "last").stdout == done.stdout
    assert "at_random needs" in cli("run", "tree", "A poem.", "--option", "at_random=true").stderr


@pytest.mark.parametrize(
    ("task", "puzzle"),
    [
        ("Use 4, 9, 10 and 13 and the basic operations to obtain 24.", NumberPuzzle([4, 9, 10, 13], 24)),
        ("Game of 24: 1 5 5 5", NumberPuzzle([1, 5, 5, 5], 24)),
        ("用 3、3、8、8 和加减乘除算出 24。", NumberPuzzle([3, 3, 8, 8], 24)),
        ("用 2 5 7 算出 17，只能用四則運算", NumberPuzzle([2, 5, 7], 17)),
        ("I have 3, 4 and 5 apples. How many more make 24?", None),
        ("Explain + - * / to a child of 7.", None),
    ],
)
def test_which_tasks_are_number_puzzles(task, puzzle):
    assert NumberPuzzle.found_in(task) == puzzle


def test_the_checker_computes_with_fractions():
    puzzle, thought = NumberPuzzle([3, 3, 8, 8], 24), Thought()
    for step in ("8/3", "3 - 8/3", "8 / (1/3)"):
        (thought,) = thought.grow([puzzle.follow(thought, step)])
    assert thought.verdict == "solved" and puzzle.answer(thought).endswith("8 / (3 - (8 / 3)) = 24")


def test_a_rating_that_runs_on_is_cut_short():
    replies = "a sure\nb: 1 impossible, 2 maybe", "a sure\nb maybe\nc sure", "a sure\nb: " + "1 impossible, " * 9
    assert [runs_on(reply, 2) for reply in replies] == [False, True, True]
