import tomllib

import pytest

from agent.registry import BUILT_IN
from lab.projects.prompts import prompts_of
from tests.support import ROOT
from web.replies import without_commands

TEXTS = tomllib.loads((ROOT / "runtime/locales/zh-Hans.toml").read_text("utf-8"))


@pytest.mark.parametrize("english", [text for text in TEXTS if "; or load it" in text or "; --approve" in text])
def test_a_message_keeps_its_choices_and_loses_its_flag(english):
    for text in (english, TEXTS[english]):
        shown = without_commands(text)
        assert "--" not in shown and ("{known}" in shown) == ("{known}" in text)


def test_two_long_names_stay_apart_and_the_change_is_told(api):
    def upload(ending):
        file = (f"{'x' * 60}{ending}.csv", b"question,answer\nOne?,1")
        return api.post("/page/evaluate/upload", files={"file": file}).text

    assert all("became" in (said := upload(ending)) and "was added" in said for ending in "ab")


def test_every_agent_offers_prompts_that_exist():
    assert all(prompts_of(entry) for entry in BUILT_IN.values())
