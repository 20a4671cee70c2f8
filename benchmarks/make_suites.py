"""Writes the generated task suites that `playground reproduce` uses. The same seed always gives the same files.

python -m benchmarks.make_suites

The patterns of the word problems and the parts of the writing tasks, in data/, were written by a model.
Each answer is computed.
"""

import json
import random
import tomllib
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, islice
from pathlib import Path

from agent.parts.number_puzzle import NumberPuzzle
from agent.parts.thoughts import Thought
from lab.evaluation.task_file import SUITES
from lab.papers.reproduction import DOCUMENTS
from runtime.events import Json
from tools.builtin.calculator.tool import evaluate

COUNT, TEST_COUNT = 20, 100
DATA = Path(__file__).with_name("data")
_STARTS = "Al Bre Cal Dor El Fen Gal Har Is Jor Kel Lor Mar Nor Os Pel Quen Ros Sel Tor"
_ENDS = "vane dris moth wick lund rith sane brook ford mere ton stead garth holm by"
_TRADES = ("bakery", "printing house", "shipyard", "glassworks", "bookshop")


def word_problems(chance: random.Random, low: int, high: int) -> Iterator[Json]:
    """In each pattern, n is the one number that varies. It is drawn again until the answer is whole."""
    patterns = tomllib.loads((DATA / "word_problems.toml").read_text(encoding="utf-8"))["problem"]
    for pattern in patterns:
        answer: object = None
        while not (isinstance(answer, Fraction | int) and answer > 0 and answer.denominator == 1):
            number = chance.randrange(low, high) * pattern.get("multiple_of", 1)
            answer = evaluate(pattern["answer"].replace("n", str(number)), {})
        yield {"question": pattern["question"].format(n=number), "answer": str(answer), "scorer": "number"}


def solutions_from(puzzle: NumberPuzzle, thought: Thought) -> int:
    following = [puzzle.follow(thought, step) for step in puzzle.allowed_steps(thought)]
    return sum(one.verdict == "solved" if one.is_final else solutions_from(puzzle, one) for one in following)


def puzzles(chance: random.Random) -> Iterator[Json]:
    """Easy ones, which can be solved in at least six ways."""
    hands = list(map(list, combinations_with_replacement(range(1, 14), 4)))
    chance.shuffle(hands)
    for hand in (hand for hand in hands if solutions_from(NumberPuzzle(hand, 24), Thought()) >= 6):
        question = f"Make 24 from the numbers {' '.join(map(str, hand))}. Use each once, with + - * / and brackets."
        yield {"question": question, "answer": "24", "scorer": "expression", "numbers": hand}


def two_hops(chance: random.Random, documents: dict[str, str]) -> Iterator[Json]:
    """A firm names its founder, a founder a town, and a town its river. Each question needs two of the documents."""
    names = iter(chance.sample([start + end for start in _STARTS.split() for end in _ENDS.split()], 6 * COUNT))
    for number in range(COUNT):
        firm, town, river, home = (next(names) for _ in range(4))
        person, year, trade = f"{next(names)} {next(names)}", chance.randrange(1820, 1950), chance.choice(_TRADES)
        documents[firm] = f"{firm} is a {trade} in the town of {home}. It was founded by {person} in {year + 31}."
        documents[person] = f"{person} was born in {town} in {year}, and learned the trade as an apprentice."
        documents[town] = f"{town} is a small market town. It lies on the river {river}."
        question, answer = [
            (f"In which town was the founder of the {trade} {firm} born?", town),
            (f"In which year was the founder of the {trade} {firm} born?", str(year)),
            (f"On which river does the birthplace of {person} lie?", river),
        ][number % 3]
        yield {"question": question, "answer": answer}


def constraints(chance: random.Random, half: str) -> Iterator[Json]:
    """A short text under four rules. Each rule comes with the pattern that a whole right text begins with."""
    parts = tomllib.loads((DATA / "constraints.toml").read_text(encoding="utf-8"))[half]
    while True:
        (subject, tempting), words = chance.choice(parts["subjects"]), chance.sample(parts["words"], 2)
        name, opening, ending = (chance.choice(parts[kind]) for kind in ("names", "openings", "endings"))
        number = chance.randrange(12, 99)
        rules = {
            f"Use the words {words[0]} and {words[1]}.": rf"(?=.*\b{words[0]})(?=.*\b{words[1]})",
            f'Do not use the word "{tempting}".': rf"(?!.*\b{tempting}\b)",
            f'Begin with the word "{opening}".': rf"\W*{opening}\b",
            f'End with the sentence "{ending}"': rf".*{ending[:-1]}\W*$",
            f"Mention {name}, and write that name all in upper case.": rf".*(?-i:{name.upper()})",
            f"Include the number {number}, in digits.": rf".*(?<!\d){number}(?!\d)",
            "Ask the reader a question.": r".*\?",
            "Put one remark in round brackets.": r".*\(.+\)",
            "Use no exclamation mark.": r"[^!]*$",
        }
        chosen = chance.sample(list(rules), 4)
        yield {
            "question": f"Write {subject}, in a few sentences. {' '.join(chosen)} Give only the text.",
            "matches": [rf"(?s)^{rules[rule]}" for rule in chosen],
        }


def main() -> None:
    documents: dict[str, str] = {}
    suites = {
        "word-problems": word_problems(random.Random(1), 12, 40),
        "large-numbers": word_problems(random.Random(2), 100_000, 1_000_000),
        "make-24": puzzles(random.Random(3)),
        "two-hops": two_hops(random.Random(4), documents),
        "constraints": constraints(random.Random(5), "constraints"),
        "constraints-test": constraints(random.Random(6), "constraints-test"),
    }
    for name, tasks in suites.items():
        chosen = islice(tasks, TEST_COUNT if name.endswith("-test") else COUNT)
        lines = [json.dumps({"id": f"{name}-{number}"} | task) for number, task in enumerate(chosen, 1)]
        (SUITES / f"{name}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    DOCUMENTS.write_text(json.dumps(documents, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
