"""Each limit, in both sandboxes, on files and a loopback server that the test makes itself."""

import asyncio
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from runtime.context import RunContext
from runtime.errors import UsageError
from runtime.events import Blocked
from runtime.workspace import folder as workspace_module
from runtime.workspace.folder import Workspace
from tests.support.loopback import Loopback
from tests.support.wine import needs_links, needs_write_counts
from tools.builtin.sandbox import bubblewrap, wasm
from tools.builtin.sandbox.common import Limits
from tools.builtin.workspace.python import PythonTool
from tools.builtin.workspace.skills import SHIPPED
from tools.tool_manager import ToolManager

SECRET = "only-on-the-host"
SMALL = Limits(memory_bytes=100_000_000, output_bytes=5000, disk_bytes=200_000)


@pytest.fixture
def workspace(home):
    (made := Workspace.of(home, "default")).create()
    return made


@pytest.fixture(params=["wasm", "bubblewrap"])
def python(request, configure):
    configure(SANDBOX=request.param, A_TEST_VARIABLE=SECRET)
    if request.param == "bubblewrap":
        try:
            bubblewrap.prepare()
        except UsageError as error:
            pytest.skip(str(error))

    def run(code, **limits):
        async def go():
            manager = ToolManager([PythonTool(replace(SMALL, **limits))])
            ctx = RunContext(listeners=(events.append,))
            return await manager.run(ctx, "run_python", {"code": code}, await manager.offer(ctx))

        events = []
        text = asyncio.run(go()).result
        return text, " ".join(event.reason for event in events if isinstance(event, Blocked))

    run.sandbox = request.param
    return run


def test_code_reads_writes_and_removes_files_of_the_workspace(python, workspace):
    workspace.write("表.csv", table := "城市,数量\r\n北京的商店,3\r\n".encode("gbk"))
    workspace.write("old.txt", b"old")
    code = """import csv, os
rows = list(csv.DictReader(open("表.csv")))
os.remove("old.txt")
os.makedirs("out/empty")
left_open = open("/workspace/out/report.txt", "w")
left_open.write(rows[0]["城市"])
print("done")
int(rows[0]["数量"]) * 2"""
    assert python(code) == ("done\n6\n[Files changed: old.txt, out/report.txt]", "")
    assert workspace.snapshot() == {
        "out/": b"",
        "out/empty/": b"",
        "out/report.txt": "北京的商店".encode(),
        "表.csv": table,
    }


def test_an_error_comes_back_with_its_line_and_what_was_printed(python, workspace):
    text, blocked = python("print('before')\n1 / 0")
    assert all(part in text for part in ("Error: before", "line 2", "ZeroDivisionError"))
    assert not blocked


@needs_links
def test_no_other_file_is_seen_or_written(python, workspace, tmp_path):
    (outside := tmp_path / "outside.txt").write_text(SECRET, encoding="utf-8")
    (workspace.folder / "beside.txt").write_text(SECRET, encoding="utf-8")
    (workspace.root / "link.txt").symlink_to(outside)
    (workspace.root / "linked").symlink_to(tmp_path)
    code = f"""
for path in [{str(outside)!r}, "../beside.txt", "link.txt", "linked/outside.txt"]:
    try:
        print(open(path).read())
    except OSError:
        print("no")
for path in [{str(outside)!r}, "../beside.txt"]:
    try:
        open(path, "w").write("changed")
    except OSError:
        pass"""
    text, blocked = python(code)
    assert (text.count("\nno"), SECRET in text, "outside the workspace" in blocked) == (4, False, True)
    assert "link" in python("open('link.txt', 'w').write('changed')")[1]
    assert (outside.read_text(encoding="utf-8"), (workspace.folder / "beside.txt").read_text(encoding="utf-8")) == (
        SECRET,
        SECRET,
    )


def test_no_environment_and_no_network(python, workspace):
    text, _ = python("import os\nprint(dict(os.environ))")
    assert text.startswith("{") and SECRET not in text
    with Loopback(lambda seen: "reached") as server:
        assert "no network" in python(f"import urllib.request\nurllib.request.urlopen({server.url!r})")[1]
    assert server.seen == []


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("time", "while True: pass"),
        ("time", "import time\ntime.sleep(60)"),
        ("memory", "big = 'a' * 400_000_000"),
        ("output", "while True: print('a' * 100)"),
        ("disk", "open('big', 'w').write('a' * 300_000)"),
        ("disk", "for n in range(100):\n with open(f'f{n}', 'w') as f: f.write('a' * 50_000)"),
    ],
)
def test_a_limit_stops_the_code_and_changes_nothing(python, workspace, limit, code):
    seconds = 0.3 if limit == "time" else 30
    assert f"the {limit} limit" in python(f"open('first', 'w').close()\n{code}", seconds=seconds)[1]
    assert workspace.listing() == []


def test_the_workspace_cannot_grow_past_its_size_over_several_runs(python, workspace, monkeypatch):
    monkeypatch.setattr(workspace_module, "MAX_BYTES", 150_000)
    workspace.write("first", b"a" * 100_000)
    assert "holds at most" in python("open('second', 'w').write('a' * 100_000)")[1]
    assert [file.path for file in workspace.listing()] == ["first"]


def test_code_cannot_change_the_persona_or_a_skill(python, workspace):
    workspace.set_persona("Mine.")
    code = "for p in ['PERSONA.md', '_skills/bar-chart/SKILL.md', 'fine.txt']: open(p, 'w').write('theirs')"
    assert python(code)[1].count("read-only") == 2
    assert workspace.snapshot() == {"PERSONA.md": b"Mine.\n", "fine.txt": b"theirs"}


def test_the_shipped_skills_work_as_their_instructions_say(python, workspace):
    workspace.write("data.csv", "city;sold\r\nGhent;1,5\r\nGhent;4,5\r\n;\r\nPorto;\r\n".encode("utf-8-sig"))
    blocks = [
        re.search(r"```python.*```", file.read_text(encoding="utf-8"), re.DOTALL)[0]
        for file in SHIPPED.glob("*/SKILL.md")
    ]
    assert [python(block.replace("North", "<North>"))[1] for block in blocks] == ["", ""]
    assert "| sold | 1 | min 1.5, median 3, mean 3, max 4.5, sum 6 |" in workspace.read("summary.md").decode()
    assert "<North>" in ElementTree.fromstring(workspace.read("chart.svg")).itertext()


PROGRAMS = {
    "d = {'a': 1, 'b': 2}\nmax(d, key=d.get)": "'b'",
    "list(map(str.lower, ['A']))": "['a']",
    "import itertools\nnext(n for n in itertools.count(1) if n * n > 50)": "8",
    "from collections import OrderedDict\nOrderedDict(a=1).popitem()": "('a', 1)",
    "from xml.dom import minidom\nminidom.parseString('<a/>').firstChild.tagName": "'a'",
    "'茶'.encode('big5').hex()": "'aff9'",
    "import sqlite3\nsqlite3.connect(':memory:').execute('select 6 * 7').fetchone()": "(42,)",
    "import asyncio\nasyncio.run(asyncio.sleep(0.001, 5))": "5",
    "import functools\n@functools.cache\ndef f(n): return n and f(n - 1) + 1\nf(450)": "450",
    "import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))).__name__": "'A'",
    "print('a' * 4500)": "a" * 4500,
    "print('so far')\nraise SystemExit(0)": "so far",
}


def test_it_is_python(python):
    assert {code: python(code)[0] for code in PROGRAMS} == PROGRAMS


def test_each_program_has_its_own_luck_and_the_users_time_zone(python, monkeypatch):
    assert len({python("import random\nrandom.random()")[0] for _ in range(2)}) == 2
    if hasattr(time, "tzset"):
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "HST10")
            time.tzset()
            text = python("from datetime import datetime\nprint(datetime.fromtimestamp(3600 * 24))")[0]
        time.tzset()
        assert text == "1970-01-01 14:00:00"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not count what a process writes")
@needs_write_counts
def test_a_file_that_is_deleted_while_open_cannot_fill_the_disk(python):
    code = "import os\nf = open('a', 'w')\nos.remove('a')\nwhile True: f.write('a' * 50_000)"
    assert "the disk limit" in python(code)[1]


def test_two_builds_at_once_make_one_and_a_broken_one_is_made_again(tmp_path, monkeypatch):
    wasm.prepare()
    whole, built, builds = wasm._built(), tmp_path / "sandbox" / "python.cwasm", []

    def build(folder):
        builds.append(folder)
        return Path(shutil.copy(whole, folder))

    monkeypatch.setattr(wasm, "_built", lambda: built)
    monkeypatch.setattr(wasm, "_build", build)
    (built.parent / "left by a kill").mkdir(parents=True)
    built.write_bytes(b"half")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: wasm.prepare(), range(2)))
    assert (len(builds), list(built.parent.iterdir()), built.stat().st_size) == (1, [built], whole.stat().st_size)


@pytest.mark.parametrize("python", ["bubblewrap"], indirect=True)
def test_bubblewrap_is_the_full_python_and_brings_back_no_link(python, workspace):
    code = "import os, numpy, fractions\nos.symlink('/given', 'link')\n"
    code += "print(numpy.arange(4).sum(), fractions.Fraction(2, 4))"
    text, blocked = python(code, memory_bytes=500_000_000)
    assert ("6 1/2" in text, "plain files" in blocked, list(workspace.root.iterdir())) == (True, True, [])
    many = "import os, time\nfor _ in range(20):\n if os.fork() == 0: break\ntime.sleep(30)"
    assert "processes" in python(many, memory_bytes=500_000_000)[1]


def test_without_bubblewrap_nothing_runs(cli, configure, monkeypatch):
    configure(SANDBOX="bubblewrap", PATH="")
    monkeypatch.setattr(bubblewrap, "prepare", bubblewrap.prepare.__wrapped__)
    result = cli("tools", "call", "run_python", '{"code": "print(1)"}')
    assert (result.returncode, result.stdout, "bubblewrap cannot run" in result.stderr) == (2, "", True)
