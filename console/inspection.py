"""Showing stored runs: as a tree, one model call in full, or two side by side."""

import json
from dataclasses import asdict

from rich.tree import Tree

from console.trace import as_text
from lab.replay.calls import Call, calls_by_place, model_call, models_of, tally_of, whats_new
from lab.replay.difference import find_parting
from lab.report.drawings import diff_lines
from lab.report.ending import ending_in_words, source_lines, totals
from lab.report.lines import Line
from lab.report.narration import Narrator, message_line
from runtime import clock
from runtime.events import Failure, ModelReply, ModelRequest, PhaseStart, ToolRequest, WireReply, WireRequest
from runtime.i18n import t
from runtime.record.run_file import Recording
from runtime.terminal import screen
from runtime.text.strings import one_line


def _print(line: Line) -> None:
    screen.console(results=True).print(as_text(line), soft_wrap=True)


def show_run(recording: Recording, *, verbose: bool, as_json: bool) -> None:
    tally, start = tally_of(recording), recording.start
    if as_json:
        screen.show_json(tally.response.to_json() | {"task": start.task})
        return
    about = [start.agent, models_of(recording), clock.local_time(start.started_at)]
    about += [f"{t('Comes from run')} {start.parent}"] * bool(start.parent)
    screen.show_result(" | ".join(filter(None, about)))
    screen.console(results=True).print(_tree(recording, Narrator(verbose=verbose)))
    response = tally.response
    ending = ending_in_words(response.stop_reason if recording.end else None)
    _print(Line(f"{t('Answer')} ({ending})", "\n".join(filter(None, [response.answer, response.error]))))
    screen.show_result("\n".join([*source_lines(tally), totals(tally)]))


def _tree(recording: Recording, narrator: Narrator) -> Tree:
    nodes = {"": Tree(as_text(Line(t("Task"), recording.start.task)), guide_style="dim")}
    calls = calls_by_place(recording.events)
    for event in recording.events:
        place, lines = event.place, narrator.lines(event)
        while place not in nodes:
            place = place.rpartition("/")[0]
        if isinstance(event, PhaseStart):
            nodes[event.place] = nodes[place].add(as_text(lines.pop()))
        elif isinstance(event, ModelRequest | ToolRequest) and event.place in calls:
            nodes[event.place] = nodes[place].add(as_text(_title(calls[event.place])))
        elif isinstance(event, Failure):
            lines = [Line(t("failed"), event.error, "bad")]
        for line in lines:
            nodes.get(event.place, nodes[place]).add(as_text(line))
    return nodes[""]


def _title(call: Call) -> Line:
    if isinstance(call.request, ToolRequest):
        return Line(t("Tool call {number}", number=call.number), "")
    tokens = call.usage
    usage = t("{input} tokens in, {output} out", input=tokens.input_tokens, output=tokens.output_tokens)
    seconds = sum(reply.seconds for reply in call.all(ModelReply))
    return Line(t("Model call {number}", number=call.number), f"{usage}, {seconds:.1f} s")


def show_call(recording: Recording, number: int, *, as_json: bool) -> None:
    call = model_call(recording, number)
    kept, new = whats_new(model_call(recording, number - 1) if number > 1 else None, call)
    if as_json:
        requests, replies = call.all(WireRequest), call.all(WireReply)
        reply = replies[-1].message if replies else getattr(call.outcome, "message", None)
        last = {"request": requests[-1].body if requests else None, "reply": reply}
        screen.show_json(last | {"new_messages": new, "earlier_attempts": [sent.body for sent in requests[:-1]]})
        return
    narrator = Narrator(verbose=False)
    for event in call.inside:
        if isinstance(event, WireRequest):
            _show_block(t("The exact request"), event.body)
        elif isinstance(event, WireReply):
            _show_block(t("The reply, as it arrived"), {"message": event.message, "finish_reason": event.finish_reason})
        elif isinstance(event, Failure):
            _print(Line(t("failed"), event.error, "bad"))
        elif not isinstance(event, ModelReply):
            for line in narrator.lines(event):
                _print(line)
    _print(
        Line(
            t("New since the call before"), t("{new} messages; {kept} are the same", new=len(new), kept=kept), "heading"
        )
    )
    for message in new:
        _print(message_line(message))


def _show_block(title: str, value: object) -> None:
    _print(Line(title, "", "heading"))
    screen.show_result(json.dumps(value, ensure_ascii=False, indent=2))


def show_difference(first: Recording, second: Recording, *, as_json: bool) -> None:
    parting = find_parting(first, second)
    if as_json:
        screen.show_json({"same": parting is None, **(asdict(parting) if parting else {})})
        return
    if parting is None:
        screen.show_result(t("The two runs said and did the same."))
    else:
        screen.show_result(
            t(
                "They part at {where}. Steps in common before it: {count}.",
                where=parting.where,
                count=parting.steps_in_common,
            )
        )
        for line in diff_lines(parting.first, parting.second):
            _print(line)
    for sign, recording in (("-", first), ("+", second)):
        response = tally_of(recording).response
        ending = ending_in_words(response.stop_reason)
        label = f"{sign} {response.run_id} ({response.agent}, {models_of(recording)}, {ending})"
        _print(Line(label, one_line(response.error or response.answer, 300)))
