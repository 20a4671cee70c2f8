import ast
import re
import tomllib

import pytest

from console.commands import build
from runtime.i18n import catalog, language_of, t
from runtime.terminal.command_line import command_of, with_help
from tests.support import ROOT


def interface_texts():
    """The first argument of every t(), translate_later(), notice() and repair(), and every help text."""
    texts = [part.help for part in with_help(command_of(build()))]
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"][
        "root_packages"
    ]
    for path in sorted(path for package in packages for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", ""))
            if name in ("t", "translate_later", "notice", "repair") and isinstance(node.args[0], ast.Constant):
                texts.append(node.args[0].value)
    for path in sorted(path for package in packages for path in (ROOT / package).rglob("*.html")):
        texts += re.findall(r'\bt\("([^"]+)"', path.read_text(encoding="utf-8"))
    return list(dict.fromkeys(texts))


@pytest.mark.parametrize("language", ["zh-Hans", "zh-Hant"])
def test_every_text_is_translated_with_the_same_names(language):
    translations = catalog(language)
    assert set(translations) == set(interface_texts())
    for english, translated in translations.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", translated)), english


@pytest.mark.parametrize(
    ("tag", "language"),
    [("zh_CN.GBK", "zh-Hans"), ("zh", "zh-Hans"), ("zh_TW.UTF-8", "zh-Hant"), ("zh-Hans-HK", "zh-Hans"), ("C", None)],
)
def test_locales(tag, language):
    assert language_of(tag) == language


def test_one_of_a_thing_is_singular():
    assert set(catalog("en-one")) <= set(interface_texts())
    assert [t("Indexing {count} files", count=count) for count in (1, 2)] == ["Indexing 1 file", "Indexing 2 files"]


@pytest.mark.parametrize(
    "command",
    ["eval x --limit a", "eval x --jobs 99", "runs", "eval --lim", "memory add x --type z", "runs list --json=1"],
)
def test_the_command_lines_own_complaints_are_translated(cli, configure, command):
    configure(PLAYGROUND_LANG="zh-Hans")
    assert not re.search(r"[A-Za-z]+ [a-z]+", re.sub("`.*?`", "", cli(*command.split()).stderr))
