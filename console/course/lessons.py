"""Taking a lesson: predict, watch the recorded run, read why, and try a fork."""

from contextlib import suppress

from agent.core.response import AgentResponse
from console.course.paging import mark_as_done, paragraphs, pause, show_command
from console.running import watch
from console.trace import Trace, as_text
from course.lessons.lesson_file import Lesson
from course.lessons.protocols import both_protocols
from lab.projects.importing import OUR_ROOT
from lab.replay.calls import models_of
from runtime.i18n import t
from runtime.record.run_file import Recording
from runtime.terminal import screen
from runtime.terminal.line_input import choose


def teach(lesson: Lesson) -> None:
    texts, recording = lesson.texts, lesson.recording
    paragraphs(texts.title, "bold underline")
    paragraphs(texts.introduction)
    paragraphs(t("Task: {task}", task=recording.start.task), "cyan")
    paragraphs(t("Predict: {question}", question=texts.question), "bold")
    guess = None
    with suppress(EOFError):
        guess = choose(texts.choices, t("Just show me"))

    paragraphs(t("A replay of a real run, recorded with {model}:", model=models_of(recording)), "dim")
    watch(lambda trace: _play(recording, trace), verbose=False, as_json=False)
    pause()
    for title, lines in both_protocols(recording).items() if texts.shows_both_protocols else ():
        paragraphs(title, "bold")
        for line in lines:
            screen.console().print(as_text(line))
        pause()

    if guess is not None:
        paragraphs(lesson.verdict_on(guess + 1), "bold green" if guess + 1 == texts.answer else "red")
    if guess != texts.answer - 1:
        paragraphs(t("What happened: {choice}", choice=texts.choices[texts.answer - 1]), "bold")
    paragraphs(texts.explanation)
    if texts.code:
        files = ", ".join(texts.code)
        paragraphs(t("The code: {files}", files=files) + (f" ({OUR_ROOT})" if lesson.is_shipped else ""), "blue")
    if texts.fork:
        show_command(t("Try it on your own model: {idea}", idea=texts.experiment), lesson.fork_command)
    if lesson.is_shipped:
        mark_as_done(lesson.name)
    pause()


async def _play(recording: Recording, trace: Trace) -> AgentResponse:
    """No agent's code runs, so a lesson can be about a plugin that the learner does not have."""
    for event in recording.events:
        trace(event)
    return trace.tally.response
