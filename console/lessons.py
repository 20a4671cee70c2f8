"""Taking a lesson: predict, watch the replay, read why, and try a fork."""

import json
from contextlib import suppress
from functools import partial

from console.invocation import as_started
from console.running import watch
from lab.lessons.catalog import Lesson, find_lesson, lessons
from lab.replay.calls import model_call, models_of
from lab.replay.replay import replay
from runtime.events import ModelReply, ModelRequest, WireReply
from runtime.i18n import t
from runtime.record.run_file import Recording
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, choose, read_line, run_menu
from runtime.text.strings import head_and_tail


def lesson_menu() -> None:
    run_menu(lambda: t("Lessons"), [(lesson.title, partial(_teach, lesson)) for lesson in lessons()], t("Back"))


def take(reference: str) -> None:
    for lesson in lessons() if reference == "all" else [find_lesson(reference)]:
        _teach(lesson)


def _paragraphs(text: str, style: str = "") -> None:
    screen.console().print(screen.styled(f"\n{text.strip()}", style))


def _teach(lesson: Lesson) -> None:
    recording = lesson.recording
    _paragraphs(lesson.title, "bold underline")
    _paragraphs(lesson.introduction)
    _paragraphs(t("Task: {task}", task=recording.start.task), "cyan")
    _paragraphs(t("Predict: {question}", question=lesson.question), "bold")
    guess = None
    with suppress(EOFError):
        guess = choose(lesson.choices, t("Just show me"))

    _paragraphs(t("A replay of a real run, recorded with {model}:", model=models_of(recording)), "dim")
    watch(lambda trace: replay(recording, listeners=[trace]), verbose=False, as_json=False)
    _pause()
    if lesson.shows_both_protocols:
        _show_both_protocols(recording)

    right = lesson.choices[lesson.answer - 1]
    guessed = guess == lesson.answer - 1
    verdict = t("You were right: {choice}", choice=right) if guessed else t("What happened: {choice}", choice=right)
    _paragraphs(verdict, "bold green" if guessed else "bold")
    _paragraphs(lesson.explanation)
    _paragraphs(t("The code: {files}", files=", ".join(lesson.code)), "blue")
    _paragraphs(t("Try it on your own model: {idea}", idea=lesson.experiment))
    screen.say(f"  {as_started(lesson.fork_command)}", "yellow")
    _pause()


def _pause() -> None:
    if at_terminal():
        with suppress(EOFError):
            read_line(t("Press Enter to go on."))


def _show_both_protocols(recording: Recording) -> None:
    first, second = model_call(recording, 1), model_call(recording, 2)
    assert isinstance(first.request, ModelRequest) and isinstance(second.request, ModelRequest)
    native = {
        "tools": first.request.tools,
        "assistant": first.all(ModelReply)[0].message,
        "tool": second.request.messages[-1],
    }
    prompted = {
        "system": first.sent[0]["content"],
        "assistant": first.all(WireReply)[-1].message["content"],
        "user": second.sent[-1]["content"],
    }
    titles = t("Native: what the agent's code sent and got"), t("Prompted: what this model was really sent, and wrote")
    for title, parts in zip(titles, (native, prompted), strict=True):
        _paragraphs(title, "bold")
        for role, part in parts.items():
            text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
            screen.say(f"[{role}] {head_and_tail(text, 900)}")
        _pause()
