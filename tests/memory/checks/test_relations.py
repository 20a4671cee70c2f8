from dataclasses import replace

import pytest

from memory.checks.evidence import check
from memory.memory_store import MemoryStore
from memory.records import Proposal, Statement, Turn


@pytest.mark.parametrize(
    ("said", "subject", "attribute", "value", "stored"),
    [
        ("My wife is Anna", "user", "wife", "Anna", "wife: Anna"),
        ("My wife is Anna", "wife", "wife", "Anna", "wife: Anna"),
        ("My wife is Anna", "user", "spouse", "Anna", "wife: Anna"),
        ("My manager is Tom Lee", "user", "manager", "Tom Lee", "manager: Tom Lee"),
        ("My dog is called Rex", "user", "pet", "Rex", "dog: Rex"),
        ("My dog's name is Rex", "user", "dog_name", "Rex", "dog's name: Rex"),
        ("My sister lives in Tainan", "user", "sister", "Tainan", "sister's home: Tainan"),
        ("My sister lives in Tainan", "user", "sister's city", "Tainan", "sister's city: Tainan"),
        ("My sister lives in Tainan", "user", "city", "Tainan", "sister's city: Tainan"),
        ("My sister is a nurse", "user", "job", "nurse", "sister's job: nurse"),
        ("My wife's sister is Beth", "user", "sister", "Beth", "wife's sister: Beth"),
        ("Tom is my sister's husband", "sister", "husband", "Tom", "sister's husband: Tom"),
        ("My sister is a nurse", "user", "sister", "nurse", "sister: nurse"),
        ("She lives in Tainan", "sister", "sister", "Tainan", "sister's home: Tainan"),
        ("我的老婆叫安娜", "user", "老婆", "安娜", "老婆：安娜"),
        ("我姐姐住在台南", "user", "姐姐", "台南", "姐姐的住处：台南"),
        ("我姐姐住在台南", "user", "姐姐的居住地", "台南", "姐姐的居住地：台南"),
    ],
)
def test_a_relation_is_named_once(said, subject, attribute, value, stored):
    proposal = Proposal(evidence=said, subject=subject, attribute=attribute, value=value, source_type="fact")
    assert check(proposal, Turn(said)).text == stored


def test_rows_that_were_stored_with_it_twice_are_mended_and_keep_their_history(encoders):
    def as_released(name):
        labels = {"subject": "wife", "attribute": "wife", "value": name, "source_type": "fact", "origin": "user"}
        return Statement(text=f"wife's wife: {name}", evidence=f"My wife is {name}", **labels)

    before = MemoryStore()
    old = [before.put("s", as_released(name)).memory for name in ("Ann", "Anna")][-1]
    note = before.put("s", Statement(text="tea", source_type="note", evidence="", origin="manual")).memory
    store = MemoryStore()
    assert store.get("s", "last") == note
    assert store.memories("s") == [new := replace(old, text="wife: Anna", subject="user"), note]
    assert [one.text for one in store.history(new)] == ["wife: Ann"]
    assert store.search("wife", "s")[0][0] == new
    later = replace(as_released("Hanna"), text="wife: Hanna", subject="user")
    assert store.put("s", later).outcome == "replaced"


def test_what_is_said_of_someone_does_not_replace_their_name():
    for value in ("Anna", "pregnant"):
        said = f"My wife is {value}"
        proposal = Proposal(evidence=said, subject="user", attribute="wife", value=value, source_type="fact")
        assert MemoryStore().put("s", check(proposal, Turn(said))).outcome == "saved"
