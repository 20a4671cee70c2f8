import json
from pathlib import Path

import pytest


def imported(cli, text, encoding="utf-8", *more):
    Path("list.csv").write_bytes(text.encode(encoding))
    done = cli("users", "import", "list.csv", "--json", *more)
    return done.stderr if done.returncode else [one["name"] for one in json.loads(done.stdout)]


@pytest.mark.parametrize(
    ("text", "encoding", "names"),
    [
        ("Ann Lee\r\n\r\nO'Brien\r\n", "utf-16", ["Ann Lee", "O'Brien"]),
        ('Name,E-mail\n"Lee, Ann",a@x.test\n', "utf-8-sig", ["Lee, Ann"]),
        ("```csv\nname\nAnn\n----\nBo\n```\n", "utf-8", ["Ann", "Bo"]),
        ("Last name;First name\nLee;Ann\nRoß;Finn\n", "utf-8", ["Ann Lee", "Finn Roß"]),
        (
            "二班名单,,\n序号,学号,姓名\n1,007,王芳\n2,008,王芳\n3,009,李强\n",
            "gbk",
            ["王芳 (007)", "王芳 (008)", "李强"],
        ),
    ],
)
def test_a_list_is_read_as_teachers_save_it(cli, text, encoding, names):
    assert (imported(cli, text, encoding), imported(cli, text, encoding)) == (names, [])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name\nAnn\nann\n", "line 3"),
        ("a,b\n1,2\n", "heading name"),
        ("name,max_cost\nAnn,lots\n", "max_cost"),
        ("", "1 to"),
        ("姓名,学号\n王芳,1\n李强,2\n合计,\n", "line 4"),
    ],
)
def test_a_wrong_list_makes_no_account(cli, text, said):
    assert (said in imported(cli, text), cli("users", "list", "--json").stdout.strip()) == (True, "[]")


def test_budgets_come_from_the_list_or_the_command_and_can_be_changed(cli):
    imported(
        cli, 'name,max_tokens\nAnn,"50,000"\nBo,\n', "utf-8", "--max-tokens", 10, "--max-cost", 2, "-o", "tokens.csv"
    )
    listed = json.loads(cli("users", "budget", "bo", "--max-cost", "none", "--json").stdout)
    assert [(one["max_tokens"], one["max_cost"]) for one in listed] == [(50_000, 2), (10, None)]
    assert Path("tokens.csv").read_text("utf-8-sig").count("/#token=pg-") == 2
