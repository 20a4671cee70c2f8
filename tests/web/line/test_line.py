import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.core.session import Session
from memory.memory_store import get_memory_store
from tests.support.line import BOT_ID, PICTURE, Line, event, signed
from tests.support.loopback import Http
from tests.support.model import act, calculate, call, chunks, refuse, words_of
from tests.support.server import eventually, serving
from web.line import client, text
from web.line.incoming import Message, unanswered

TOKEN = "a-token-0123456789"
GHENT = {"evidence": "I live in Ghent", "subject": "user", "attribute": "home", "value": "Ghent", "source_type": "fact"}


@pytest.fixture
def line(model, encoders, configure, monkeypatch):
    monkeypatch.setattr(client, "WAITS", (0, 0))
    model.otherwise = "An answer."
    with Line() as stand_in:
        configure(**stand_in.settings(), PLAYGROUND_API_TOKEN=TOKEN)
        with serving() as stand_in.api:
            yield stand_in


def send(line, *events):
    """Returns the next text that the bot sends."""
    before = len(line.texts)
    assert line.api.post("/callback", **signed(*events)).status_code == 200
    return eventually(lambda: line.texts[before:])[0]


def mention(index, length, **who):
    return {"index": index, "length": length, "type": "user", **who}


def test_only_a_signed_webhook_is_read(line, model):
    good = signed(event("Hi"))
    replies = [
        line.api.post("/callback", content=good["content"]),
        line.api.post("/callback", **good | {"content": good["content"] + b" "}),
        line.api.post("/callback", **signed(body=b"\xff not json")),
        line.api.post("/callback", **signed()),
    ]
    assert [reply.status_code for reply in replies] == [400, 400, 400, 200]
    assert send(line, 7, {"type": "new kind"}, event("Hi") | {"mode": "standby"}, event("?")).startswith("Ask me")
    assert model.seen == []


def test_it_answers_200_first_and_a_redelivery_never(line, model):
    release, hello = threading.Event(), event("Hello")
    model.script(lambda body: release.wait(30) and "First.")
    assert line.api.post("/callback", **signed(hello)).status_code == 200
    release.set()
    eventually(lambda: line.sent)
    with serving() as line.api:  # as after a restart
        assert send(line, hello | {"deliveryContext": {"isRedelivery": True}}, event("Again")) == "An answer."
    assert (line.sent[0][1]["replyToken"], line.texts) == (hello["replyToken"], ["First.", "An answer."])
    assert [words_of(message) for message in model.requests[1]["messages"][1:]] == ["Hello", "First.", "Again"]
    assert all(told in model.text(0) for told in ("@forget", "@init", "which language model"))


def test_each_chat_and_group_is_a_session(line, model):
    for one in (event("alice's"), event("bob's", user="Ubob"), event("@chat group's", group="Cg")):
        send(line, one)
    assert [list(map(words_of, request["messages"][1:])) for request in model.requests] == [
        [said] for said in ("alice's", "bob's", "group's")
    ]


def test_a_late_reply_is_pushed_once(line):
    line.expired, line.loses_replies = True, 1
    send(line, event("@chat Hi", group="Cg"))
    eventually(lambda: sum(seen.path.endswith("push") for seen in line.seen) == 2)
    assert [(kind, body["to"]) for kind, body in line.sent] == [("push", "Cg")]


def test_a_long_answer_arrives_whole(line, model):
    model.script(chunks({"content": (answer := "😀" * 14_000)}))
    send(line, event("Smile"))
    eventually(lambda: len(line.sent) == 2)
    assert ([kind for kind, _ in line.sent], "".join(line.texts)) == (["reply", "push"], answer)


def test_in_a_group_it_answers_only_when_called(line, model):
    chatter = [
        event("Hello all", group="Cg"),
        event("help", group="Cg"),
        event("@forget", group="Cg"),
        event("@All hi", group="Cg", mentions=[{"index": 0, "length": 4, "type": "all"}]),
        event("@小助手 hi", group="Cg", mentions=[mention(0, 4, userId="Unamesake", isSelf=False)]),
        event("@Chat Lee lunch?", group="Cg", mentions=[mention(0, 9, userId="Ulee")]),
        event(group="Cg", type="sticker"),
    ]
    send(line, *chatter, event("😀 @Bot 你好", group="Cg", mentions=[mention(3, 4, isSelf=True)]))
    send(line, event("@Bot by id", group="Cg", mentions=[mention(0, 4, userId=BOT_ID)]))
    send(line, event("@小助手天氣", group="Cg"))
    assert send(line, event("@Bot ", group="Cg", mentions=[mention(0, 4, isSelf=True)])).startswith("Hello!")
    assert [words_of(request["messages"][-1]) for request in model.requests] == ["😀 你好", "by id", "天氣"]
    assert len(line.sent) == 4


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("@chatter hi", ("@chatter hi", False)),
        ("＠Chat：你好", ("你好", True)),
        ("@Bottle hi", ("@Bottle hi", False)),
        ("mail me@bot.example", ("mail me@bot.example", False)),
        ("@bot, @chat hi", ("hi", True)),
        ("@Bot @help", ("@help", True)),
    ],
)
def test_what_counts_as_a_call(said, expected):
    assert text.words_for_bot(Message(type="text", text=said), BOT_ID, "Bot") == expected


def test_help_needs_no_model(line, model):
    assert all("@forget" in send(line, event(word)) for word in ("@help", "Help", "--help", "功能", "?", "？"))
    assert "text, pictures" in send(line, event(type="sticker"))
    assert model.seen == []


def test_the_commands_keep_and_clear_what_they_say(line, model):
    session, model.proposes = Session("line-Ualice"), lambda body: [GHENT]
    send(line, event("@prompt Be a pirate.\nAlways."))
    send(line, event("I live in Ghent"))
    eventually(lambda: get_memory_store().memories(session.name))
    send(line, event("@init"))
    send(line, event("Where is my home?"))
    assert ("Be a pirate.\nAlways." in model.text(1), "Ghent" in model.text(1), "An answer." in model.text(1)) == (
        True,
        True,
        False,
    )

    send(line, event("@prompt"))
    assert session.workspace.persona() == ""
    send(line, event("@prompt Be brief."))
    send(line, event(type="image", contentProvider={"type": "line"}))
    send(line, event("@forget"))
    assert (session.summary().turns, session.summary().memories, session.workspace.listing(), session.runs()) == (
        0,
        0,
        [],
        {},
    )


def test_a_picture_is_an_upload_and_a_group_is_not_told(line, model):
    picture = event(type="image", group="Cg")
    assert send(line, picture, event("@chat What is that?", group="Cg")) == "An answer."
    name = f"uploads/image-{picture['message']['id']}.jpg"
    assert (Session("line-Cg").workspace.read(name), name in model.text(0)) == (PICTURE, True)
    assert "20 MB" in send(line, event(type="file", fileName="big.pdf", fileSize=10**9))


def test_a_failure_tells_the_owner_why_and_the_user_only_that(line, model, capsys):
    model.script(refuse(404, "model scripted not found"))
    assert send(line, event("Hi")).startswith("Sorry")
    assert "scripted" in capsys.readouterr().err


def test_a_broadcast_is_sent_once_and_only_when_it_was_written(line, model):
    def broadcast(**fields):
        reply = line.api.post(
            "/broadcast", json={"prompt": "News", **fields}, headers={"Authorization": f"Bearer {TOKEN}"}
        )
        return reply.json()["message"], reply.json()["sent"]

    model.script(calculate("6*7"), "Draft 42", refuse(401, "no"), "Final")
    line.loses_replies = 1
    assert [broadcast(dry_run=True), broadcast(), broadcast()] == [("Draft 42", False), ("", False), ("Final", True)]
    assert ([kind for kind, _ in line.sent], line.texts, "Draft" in model.text(3)) == (["broadcast"], ["Final"], False)


def test_without_line_only_a_dry_run_works(api, model):
    model.script("Draft")
    assert api.post("/broadcast", json={"prompt": "News"}).status_code == 409
    assert api.post("/broadcast", json={"prompt": "News", "dry_run": True}).json()["message"] == "Draft"


@given(st.lists(st.tuples(st.sampled_from(["a", "😀", "字。", "word ", "\n\n"]), st.integers(1, 4000)), max_size=6))
def test_splitting_loses_no_character_and_keeps_the_limit(runs):
    pieces = text.split(whole := "".join(part * count for part, count in runs))
    assert "".join("".join(pieces).split()) == "".join(whole.split())
    assert all(piece.strip() and len(piece.encode("utf-16-le")) <= 2 * text.MAX_UNITS for piece in pieces)


def test_an_album_is_saved_whole_before_the_question_about_it(line):
    album = [event(type="image", group="Cg") for _ in range(30)]
    assert send(line, *album, event("@chat Describe them.", group="Cg")) == "An answer."
    assert len(Session("line-Cg").workspace.latest_uploads(99)) == 30


def test_the_webhook_and_other_routes_answer_while_the_database_is_held(line):
    line.api.get("/")  # by now it has read what was left unanswered
    with get_memory_store().db.write():
        for _ in range(3):
            assert line.api.post("/callback", **signed(event("Hi"))).status_code == 200
    assert eventually(lambda: len(line.sent) == 3)


def test_a_message_in_work_at_a_stop_is_answered_once_after_the_next_start(model, encoders, configure):
    model.script(Http("", delay=20))
    model.otherwise = "At last."
    with Line() as line:
        configure(**line.settings(), PLAYGROUND_API_TOKEN=TOKEN)
        with serving() as api:
            api.post("/callback", **signed(event("@chat Hello", group="Cclass")))
            eventually(lambda: model.requests)
        line.expired = True
        with serving():
            eventually(lambda: line.sent and not unanswered())
    assert [(kind, body["to"]) for kind, body in line.sent] == [("push", "Cclass")] and line.texts == ["At last."]


def test_the_next_message_answers_a_question_of_approval(line, model):
    model.proposes = lambda body: [GHENT] * ("Ghent" in body["messages"][-1]["content"])
    send(line, event("I live in Ghent"))
    model.script(act(call("memory_forget", {"topic": "home"})), "It is gone.")
    assert "It forgets this for good: home: Ghent" in send(line, event("Forget my home"))
    assert send(line, event("yes")) == "It is gone."
    assert "Ghent" not in send(line, event("@memory"))
