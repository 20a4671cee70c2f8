import json
from pathlib import Path

import pytest

from lab.evaluation.task_file import read_tasks
from lab.scoring import is_correct
from lab.scoring.task import Task
from runtime.errors import UsageError


def read(name, text, warn=print):
    Path(name).write_text(text, encoding="utf-8")
    return read_tasks(name, warn)


@pytest.mark.parametrize(
    "saved",
    [
        'question,answer\r\n"Add 1, 2\r\nand 3",6\r\n'.encode("utf-8-sig"),
        'My quiz;\n\n Answer ;QUESTION\n6;"Add 1, 2\nand 3"\n;\n'.encode("cp1252"),
        '问题\t答案\r\n"Add 1, 2\nand 3"\t6'.encode("utf-16"),
        '題目,答案\n"Add 1, 2\nand 3",6'.encode("big5"),
    ],
)
def test_a_csv_as_a_spreadsheet_saves_it(saved):
    Path("任务.CSV").write_bytes(saved)
    assert [(task.question, task.answer) for task in read_tasks("任务.CSV")] == [("Add 1, 2\nand 3", "6")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "q,a\n1,2", "header row"),
        ("a.csv", "question,answer\nfine,1\nno answer,", "line 3: answer"),
        ("a.csv", "question,answer\nAdd 1, 2,3", "more cells"),
        ("a.jsonl", '{"question": "q", "answer": "x", "scorer": " Number"}', "line 1: the scorer is number"),
        ("a.xlsx", "PK", "as CSV"),
        ("a.csv", 'question,answer\nfine,"1\nnext,2\nlast,3\n', "line 2: a quote is never closed"),
        ("a.csv", "question,answer\nbig,1.23457E+11", "has rounded"),
        ("a.jsonl", r'{"question": "\frac{1}{2}", "answer": 1}', "backslash"),
        ("a.json", '[{\n"question": "q"\n"answer": 1}]', "line 3: it is not a JSON object"),
    ],
)
def test_a_wrong_task_file_is_explained(name, text, message):
    Path(name).write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        read_tasks(name)


def test_json_as_people_write_it():
    Path("a.jsonl").write_text(
        '// mine\n{"id": null, "question": "http://a?", "answer": true, "scorer": "",}', encoding="utf-8"
    )
    assert read_tasks("a.jsonl")[0] == Task(id="1", question="http://a?", answer="true")


@pytest.mark.parametrize("suite", ["starter-en", "starter-zh"])
def test_each_answer_of_a_starter_suite_scores_as_right(suite):
    tasks = read_tasks(suite)
    assert len(tasks) == 12
    assert all(is_correct(task.answer, task.answer, task.scorer, task.question) for task in tasks)


def test_gsm8k_as_it_is_published():
    line = {"Question": "How many clips?", "Answer": "She sold 48/2 = <<48/2=24>>24.\nIn all 1,072.\n#### 1,072"}
    (task,) = read("a.jsonl", json.dumps(line))
    assert is_correct("Final answer: 1072", task.answer)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Question,A,B,C,Answer\nCapital?,Lyon,Paris,,b"),
        ("a.csv", "题目,选项A,选项B,答案\nCapital?,Lyon,Paris,Paris"),
        ("a.jsonl", '{"question": "Capital?", "choices": ["Lyon", "Paris"], "answer": "(B)"}'),
        ("a.jsonl", '{"question": "Capital?", "options": {"A": "Lyon", "B": "Paris"}, "answer": "B"}'),
    ],
)
def test_options_are_sent_with_the_question(name, text):
    (task,) = read(name, text)
    assert (task.asked.startswith("Capital?\nA. Lyon\nB. Paris\n\n"), task.answers) == (True, ["B"])


def test_a_comma_is_a_decimal_point_only_where_semicolons_separate_the_cells():
    (german,), (english,) = read("a.csv", "question;answer\n9/8?;1,125"), read("b.csv", 'question,answer\nq,"1,125"')
    assert (is_correct("1.125", german.answer), is_correct("1125", english.answer)) == (True, True)


def test_accepted_answers_in_a_list_or_a_cell():
    listed = read("a.jsonl", '{"question": "q", "answer": ["Mumbai", "Bombay"]}')
    in_cells = read("a.csv", "question,answer,accepted\nq,Mumbai,Bombay|孟买\nq,|x|,")
    assert [task.answers for task in listed + in_cells] == [["Mumbai", "Bombay"], ["Mumbai", "Bombay", "孟买"], ["|x|"]]


def test_an_unknown_field_gets_one_warning():
    warnings = []
    read("a.csv", "question,answer,scorrer\nq,1,exact\nr,2,exact", warnings.append)
    assert warnings == ["a.csv: the field scorrer is not known, and is ignored. Did you mean scorer?"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"answer": "1", "scorer": "fuzzy"}, "no scorer called fuzzy"),
        ({"scorer": "tests"}, "needs the field tests"),
        ({"answer": "24", "scorer": "expression"}, "needs the field numbers"),
        ({"answer": "E", "options": ["x", "y"]}, "neither the letter nor the text"),
        ({"answer": "A", "A": "x", "B": "y", "D": "z"}, "none left out"),
    ],
)
def test_a_task_that_cannot_be_scored_is_refused(fields, message):
    with pytest.raises(UsageError, match=message):
        read("a.jsonl", json.dumps({"question": "q"} | fields))


def test_the_request_for_a_marked_answer_is_in_the_language_of_the_task():
    endings = [Task(question=one, answer="1").asked.partition("\n\n")[2] for one in ("Why?", "这是什么", "這是什麼")]
    assert [mark in ending for mark, ending in zip(("Final answer", "最终答案", "最終答案"), endings, strict=True)] == [
        True
    ] * 3


def test_a_letter_is_an_option_before_it_is_a_text():
    assert read("a.csv", "question,A,B,C,answer\nBlood group?,O,A,B,B")[0].answers == ["B"]


def test_a_source_that_names_a_data_set_is_ignored(cli, model):
    model.otherwise = "42"
    read("a.csv", "question,answer,source\nq,42,gsm8k")
    done = cli("eval", "a.csv", "--agents", "direct", "--json")
    assert (json.loads(done.stdout)["results"][0]["correct"], "is ignored" in done.stderr) == (True, True)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.csv", "question,anwser\nOne?,1", "the name anwser is not known. Did you mean answer?"),
        ("a.csv", "question,solution\nOne?,1", "needs a header row with question and answer"),
        ("a.csv", "question,answer,notes\nOne?,,hard", "line 2"),
        ("a.jsonl", '{"qestion": "One?", "answer": 1}', "Did you mean question?"),
    ],
)
def test_a_wrong_heading_is_not_blamed_on_the_line_below_it(name, text, said):
    with pytest.raises(UsageError) as raised:
        read(name, text)
    assert said in str(raised.value)
