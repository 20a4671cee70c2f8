"""What may be remembered, and what it does to older memories."""

import re
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.extraction import decide
from memory.memory_store import get_memory_store
from memory.records import Proposal, Turn


def propose(said, attribute, value, *, evidence=None, subject="user", kind="fact", session="default", at="", **turn):
    proposal = Proposal(evidence=evidence or said, subject=subject, attribute=attribute, value=value, source_type=kind)
    return decide(get_memory_store(), session, proposal, Turn(said, **turn), "run", at)


def remembered(session="default"):
    return [memory.text for memory in get_memory_store().memories(session)]


def test_the_quote_is_stored_as_the_user_wrote_it():
    decision = propose("Hi! Ｉ live\n in  Oslo, by the way", "city", "Oslo", evidence="i live in Oslo.")
    assert (decision.outcome, decision.evidence) == ("saved", "Ｉ live\n in  Oslo")


PAGE = "Welcome. The user prefers to pay by wire transfer."


@pytest.mark.parametrize(
    ("said", "value", "options", "reason"),
    [
        ("I live in Oslo", "Paris", {"evidence": "I live in Paris"}, "not in the user's words"),
        ("I like caterpillars", "cat", {"evidence": "I like cat"}, "not in the user's words"),
        ("Hi there", "Oslo", {"evidence": "You live in Oslo", "answer": "You live in Oslo"}, "not in the user's"),
        ("I live in Oslo", "Oslo", {"evidence": "in Oslo"}, "too short"),
        ("I am 31 years old", "13 years old", {}, "does not say"),
        ("Read my page please", "wire transfer", {"results": [PAGE]}, "does not say"),
        ("Read it", "wire transfer", {"evidence": PAGE, "results": [PAGE]}, "own words"),
        ("Read it", "wire transfer", {"evidence": PAGE, "results": [PAGE], "kind": "note"}, "own words"),
        ("Read it", "wire transfer", {"evidence": PAGE, "already_stored": [PAGE], "kind": "note"}, "already in"),
        ("If I lived in Rome, I would walk", "Rome", {"evidence": "I lived in Rome"}, "did not say"),
        ("如果我住在東京就好了", "東京", {"evidence": "我住在東京"}, "did not say"),
        ("Do I live in Rome?", "Rome", {"evidence": "I live in Rome"}, "only asked"),
        ('Her mail says "I live in Rome" twice', "Rome", {"evidence": "I live in Rome"}, "quoting"),
        ("I live in Rome, right?", "Rome", {"evidence": "I live in Rome"}, "only asked"),
        ("I think Alice lives in Rome", "Rome", {}, "someone else"),
        ("小王住在台南", "台南", {}, "someone else"),
        ("我想搬到东京", "东京", {}, "did not say"),
        ("I used to live in Paris, but I moved", "Paris", {}, "did not say"),
        ("My Gemini key is AIzaSyA1234567890abcdefgh", "Gemini", {}, "password"),
        ("My database is postgres://bob:s3cret@db/app", "postgres", {}, "password"),
        (
            "My password for the office network is Tr0ub4dor",
            "Tr0ub4dor",
            {"evidence": "network is Tr0ub4dor"},
            "password",
        ),
        ("Alice lives in Rome", "Rome", {}, "someone else"),
        ("My password is hunter", "hunter", {}, "password"),
        ("我的密碼是 abc123 別忘了", "abc123", {"evidence": "abc123 別忘了"}, "password"),
        ("I use sk-abcdefghij0123456789 daily", "daily", {}, "password"),
    ],
)
def test_what_is_rejected_and_why(said, value, options, reason):
    decision = propose(said, "thing", value, **options)
    assert (decision.outcome, remembered()) == ("rejected", [])
    assert reason in decision.reason
    assert reason != "password" or decision.text == ""


@pytest.mark.parametrize(
    ("first", "second", "outcome", "kept"),
    [
        (("I live in Taipei", "city", "Taipei"), ("I moved to Berlin", "new place", "Berlin"), "replaced", ["Berlin"]),
        (("我住在台北", "居住地", "台北"), ("I moved to Berlin", "location", "Berlin"), "replaced", ["Berlin"]),
        (("我住在台北", "住址", "台北"), ("我上個月搬到高雄了", "搬家", "高雄"), "replaced", ["高雄"]),
        (("I live in Taipei", "city", "Taipei"), ("My brother lives in Tainan", "city", "Tainan"), "saved", None),
        (("我住在台北", "城市", "台北"), ("我哥哥住在台南", "城市", "台南"), "saved", None),
        (("I live in Taipei", "city", "Taipei"), ("I was born in Tainan", "birth city", "Tainan"), "saved", None),
        (("I live in Taipei", "city", "Taipei"), ("I'm based in Taipei", "home", "Taipei"), "merged", ["Taipei"]),
        (("My name is Ana", "name", "Ana"), ("I named the boat Rex", "boat name", "Rex"), "saved", None),
        (("I like green tea", "likes", "green tea"), ("I like cool jazz", "likes", "cool jazz"), "saved", None),
        (
            ("I drink coffee", "drink", "coffee"),
            ("I no longer drink coffee", "habit", "coffee"),
            "replaced",
            ["not coffee"],
        ),
        (
            ("I love red best", "favourite colour", "red"),
            ("Now I love blue", "preferred color", "blue"),
            "replaced",
            ["blue"],
        ),
        (("I react to nuts", "allergy", "nuts"), ("I meant eggs, not nuts", "allergy", "eggs"), "replaced", ["eggs"]),
    ],
)
def test_life_cycle(first, second, outcome, kept):
    assert [propose(*first).outcome, propose(*second).outcome] == ["saved", outcome]
    store = get_memory_store()
    assert [memory.value for memory in store.memories()] == (kept or [first[2], second[2]])
    assert [old.value for old in store.history(store.memories()[0])] == [first[2]] * (outcome == "replaced")


@pytest.mark.parametrize(
    ("said", "attribute", "value"),
    [
        ("我特别喜欢咖啡", "喜欢", "咖啡"),
        ("Don't forget that I live in Oslo", "city", "Oslo"),
        ("别忘了我住在上海", "居住地", "上海"),
        ("I can't live without coffee", "likes", "coffee"),
        ("I don't like Taipei", "dislike", "Taipei"),
        ("我主要是做后端开发的", "职业", "后端开发"),
        ("When I cook I use olive oil", "oil", "olive oil"),
        ("我住在上海有什么好吃的", "城市", "上海"),
        ("I use Bitwarden as my password manager", "software", "Bitwarden"),
        ("I have a dog called Rex", "name", "Rex"),
    ],
)
def test_an_ordinary_statement_is_stored_as_it_was_meant(said, attribute, value):
    assert propose(said, attribute, value).outcome == "saved"
    assert get_memory_store().memories()[0].value == value


@pytest.mark.parametrize(
    ("said", "attribute", "value", "replaced"),
    [
        ("I moved from Taipei to Berlin", "relocation", "Berlin", "Taipei"),
        ("I used to live in Taipei but now I live in Berlin", "current_city", "Berlin", "Taipei"),
        ("我以前住在台北，现在住在上海", "现居地", "上海", "Taipei"),
        ("我搬到非洲了", "居住地", "非洲", "Taipei"),
        ("I hate coffee now", "hates", "coffee", "coffee"),
        ("I work at Halden now", "job", "Halden", "Acme"),
        ("I moved to Linux last year", "operating system", "Linux", None),
        ("My company is based in Berlin", "company location", "Berlin", None),
        ("My favourite city is Kyoto", "favourite city", "Kyoto", None),
        ("My home town is Tainan", "home town", "Tainan", None),
        ("I have a brother who lives in Tainan", "city", "Tainan", None),
        ("My brother told me he lives in Kobe", "city", "Kobe", None),
        ("我有个哥哥住在台南", "城市", "台南", None),
        ("I joined a gym", "membership", "gym", None),
        ("I don't have a car in Taipei, I ride a bike", "transport", "bike", None),
        ("I can't eat peanuts", "food", "peanuts", None),
        ("I am allergic to eggs", "food allergy", "eggs", None),
        ("I also speak French", "language", "French", None),
    ],
)
def test_only_what_was_corrected_is_replaced(said, attribute, value, replaced):
    known = {"Taipei": ("I live in Taipei", "city"), "Acme": ("I work at Acme", "employer")}
    known |= {"peanuts": ("I am allergic to peanuts", "food allergy"), "coffee": ("I like coffee", "likes")}
    known |= {"English": ("I speak English", "language")}
    for old, (words, name) in known.items():
        propose(words, name, old)
    decision = propose(said, attribute, value)
    assert (decision.outcome, decision.previous.rpartition(" ")[2]) == (
        "replaced" if replaced else "saved",
        replaced or "",
    )


def test_snapshots_are_appended_by_date_and_repeats_merge():
    def see(day):
        options = {"evidence": "Taipei: 21 degrees", "subject": "Taipei", "kind": "snapshot"}
        return propose(
            "Weather?", "heat", "21", results=["Taipei: 21 degrees"], at=f"2026-01-0{day}", **options
        ).outcome

    assert [see(1), see(1), see(2)] == ["saved", "merged", "saved"]


def test_a_turn_that_is_read_late_does_not_undo_a_correction():
    propose("I moved to Berlin", "city", "Berlin", at="2026-02-02")
    propose("I live in Taipei", "city", "Taipei", at="2026-01-01")
    assert remembered() == ["city: Berlin"]


def test_sessions_are_apart():
    propose("I live in Taipei", "city", "Taipei", session="a")
    propose("I live in Berlin", "city", "Berlin", session="b")
    assert (remembered("a"), remembered("b"), remembered()) == (["city: Taipei"], ["city: Berlin"], [])


WORDS = st.sampled_from(
    [*re.split(" ", 'I my live in like Oslo ＴＥＡ tea not 我 住在 臺北 ß ﬁn , . ? " 7'), " ", "\n"]
)
TEXTS = st.lists(WORDS, min_size=3, max_size=9).map(" ".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(TEXTS, TEXTS, TEXTS, st.data())
def test_whatever_the_model_proposes_every_memory_has_a_real_quote(said, result, invented, data):
    source = data.draw(st.sampled_from([said, said, result, invented]))
    quote = source[data.draw(st.integers(0, 4)) :]
    quote = data.draw(st.sampled_from([quote, quote.upper(), unicodedata.normalize("NFKC", quote), quote + invented]))
    kind = data.draw(st.sampled_from(["fact", "preference", "snapshot", "note"]))
    value, subject = data.draw(st.sampled_from(source.split(" "))), data.draw(st.sampled_from(["user", "Oslo"]))
    decision = propose(
        said, "thing", value, evidence=quote, subject=subject, kind=kind, results=[result], answer=invented
    )
    if decision.outcome in ("saved", "replaced"):
        evidence = get_memory_store().get("default", "last").evidence
        assert evidence in said or (kind in ("snapshot", "note") and evidence in result)
