"""What may be remembered, and what it does to older memories."""

import re
import unicodedata

import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from memory import manual
from memory.evidence import Rejected, check
from memory.extraction import carry_out, judged
from memory.memory_store import get_memory_store
from memory.records import Proposal, Turn
from memory.views import decision_text
from runtime.context import RunContext
from runtime.threads import run_blocking

pytestmark = pytest.mark.usefixtures("model", "encoders")


def propose(said, attribute, value, *, evidence=None, subject="user", kind="fact", session="default", at="", **turn):
    proposal = Proposal(evidence=evidence or said, subject=subject, attribute=attribute, value=value, source_type=kind)
    ctx, store = RunContext(session=session), get_memory_store()
    return carry_out(ctx, store, run_blocking(judged(ctx, store, proposal, Turn(said, **turn))), "run", at)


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
        ("My Gemini key is AIzaSyA1234567890abcdefgh", "Gemini", {}, "password"),
        ("My database is postgres://bob:s3cret@db/app", "postgres", {}, "password"),
        (
            "My password for the office network is Tr0ub4dor",
            "Tr0ub4dor",
            {"evidence": "network is Tr0ub4dor"},
            "password",
        ),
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
    ("reading", "stored"),
    [
        ({}, ["allergy: peanuts"]),
        ({"whose": "therapist"}, ["therapist's allergy: peanuts"]),
        ({"tells": "user's therapist's allergy"}, ["therapist's allergy: peanuts"]),
        ({"whose": "a name that nobody said"}, ["allergy: peanuts"]),
        ({"status": "not real"}, []),
        ({"status": "asked"}, []),
    ],
)
def test_the_model_says_whom_it_is_about_and_whether_it_is_meant(model, reading, stored):
    model.reads = lambda asked: reading
    propose("My therapist is allergic to peanuts", "allergy", "peanuts")
    assert remembered() == stored


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("I translate legal contracts for a living", "legal contracts"),
        ("I use Bitwarden as my password manager", "Bitwarden"),
        ("我主要是做后端开发的", "后端开发"),
    ],
)
def test_no_word_keeps_a_statement_out(said, value):
    assert propose(said, "thing", value).outcome == "saved"


@pytest.mark.parametrize(
    ("relation", "outcome", "kept", "beside"),
    [
        ("changed", "replaced", ["name: lx9"], ""),
        ("unrelated", "saved", ["name: Lena", "name: lx9"], ""),
        ("both true", "saved", ["name: Lena", "name: lx9"], ""),
        ("unsure", "saved", ["name: Lena", "name: lx9"], "name: Lena"),
        ("same", "saved", ["name: Lena", "name: lx9"], "name: Lena"),  # its value would be lost
    ],
)
def test_the_model_says_what_is_replaced_and_in_doubt_both_stay(model, relation, outcome, kept, beside):
    model.compares = lambda earlier, later: relation
    propose("My name is Lena", "name", "Lena")
    decision = propose("My user name is lx9", "name", "lx9")
    assert (decision.outcome, remembered(), decision.beside) == (outcome, kept, beside)
    assert ("may contradict name: Lena" in decision_text(decision)) == bool(beside)


def test_a_repeat_in_other_words_merges_and_another_person_never_replaces_the_user(model):
    propose("I live in Taipei", "city", "Taipei")
    model.compares = lambda earlier, later: "same"
    assert propose("I'm based in Taipei", "home", "Taipei").outcome == "merged"
    model.compares, model.reads = lambda earlier, later: "changed", lambda asked: {"whose": "brother"}
    assert propose("My brother lives in Tainan", "city", "Tainan").beside == "city: Taipei"
    assert remembered() == ["city: Taipei", "brother's city: Tainan"]


def test_what_was_added_or_reworded_by_hand_replaces_and_is_replaced(model):
    store, ctx = get_memory_store(), RunContext()
    model.proposes = lambda body: []  # so each is a note
    first = manual.add(store, ctx, "My manager is Ann").memory
    assert manual.edit(store, ctx, first, "I report to Ann").memory.id == first.id
    assert propose("My manager is Tom now", "manager", "Tom").previous == "I report to Ann"
    assert manual.add(store, ctx, "Bea has become my manager").previous == "manager: Tom"
    assert [old.text for old in store.history(*store.memories())] == [
        "My manager is Ann",
        "I report to Ann",
        "manager: Tom",
    ]


def test_with_no_model_at_hand_nothing_is_downloaded_and_both_stay(cli, configure, services):
    configure(LLM_BASE_URL=None, LLM_MODEL=None, LLM_API_KEY=None)
    said = [cli("memory", "add", f"I live in {city}").stderr for city in ("Oslo", "Bergen")]
    assert ("they all stay" in said[1], len(remembered()), services.seen) == (True, 2, [])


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


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.filter_too_much])
@given(TEXTS, TEXTS, TEXTS, st.data())
def test_whatever_the_model_proposes_every_memory_has_a_real_quote(said, result, invented, data):
    source = data.draw(st.sampled_from([said, said, result, invented]))
    quote = source[data.draw(st.integers(0, 4)) :]
    quote = data.draw(st.sampled_from([quote, quote.upper(), unicodedata.normalize("NFKC", quote), quote + invented]))
    kind = data.draw(st.sampled_from(["fact", "preference", "snapshot", "note"]))
    value, subject = data.draw(st.sampled_from(source.split(" "))), data.draw(st.sampled_from(["user", "Oslo"]))
    proposal = Proposal(evidence=quote, subject=subject, attribute="thing", value=value, source_type=kind)
    try:
        evidence = check(proposal, Turn(said, [result], invented)).evidence
    except Rejected:
        reject()  # hypothesis fails the test if too few proposals pass
    assert evidence in said or (kind in ("snapshot", "note") and evidence in result)
