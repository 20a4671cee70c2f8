"""Making a lesson from a run. It can be played at once, and a teacher then writes their own question into it."""

import json
import shutil
from pathlib import Path

from course.lessons.lesson_file import VERSION
from lab.replay.calls import tally_of
from runtime.errors import UsageError
from runtime.i18n import language, t
from runtime.record.run_file import Recording
from runtime.secrets import safe
from runtime.text.strings import one_line


def draft_lesson(recording: Recording, folder: Path) -> Path:
    """Returns the file of its text. A folder may hold several lessons, and each new one comes last."""
    order = 1 + len(list(folder.glob("*.toml")))
    file = folder / f"lesson-{order}.toml"
    if there := [path for path in (file, file.with_suffix(".jsonl")) if path.exists()]:
        raise UsageError(t("{path} is there already. Name a new folder.", path=there[0]))
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(recording.path, file.with_suffix(".jsonl"))
    file.write_text(_text(recording, order), encoding="utf-8")
    return file


def _text(recording: Recording, order: int) -> str:
    response = tally_of(recording).response
    calls, tools = response.model_calls, len(response.tool_calls)
    counts = [max(min(calls, 1), calls - order % 3) + more for more in range(3)]
    too_few, too_many = t("The run needed more calls than that."), t("The run needed fewer calls than that.")
    lines = [
        f"version = {VERSION}",
        f"order = {order}",
        f"\n[{language()}]",
        _line("title", one_line(recording.start.task, 60)),
        _line("introduction", t("The agent is {name}.", name=recording.start.agent)),
        "\n# " + t("Write your own question here. answer is the number of the right choice, counting from 1."),
        _line("question", t("how many model calls will it take?")),
        _line("choices", [t("{count} calls", count=count) for count in counts]),
        _line("answer", counts.index(calls) + 1),
        "# " + t("One text for each wrong choice, in their order."),
        _line("why_not", [too_few if count < calls else too_many for count in counts if count != calls]),
        _line("explanation", t("Model calls: {calls}. Tool calls: {tools}.", calls=calls, tools=tools)),
        "\n# " + t("What the learner may try afterwards, and the options of `playground runs fork` for it."),
        _line("experiment", t("see whether your model goes the same way.")),
        _line("fork", "--at 1" if calls else ""),
    ]
    return "\n".join(lines) + "\n"


def _line(key: str, value: object) -> str:
    """TOML spells a text, a number and a list as JSON does."""
    return f"{key} = {json.dumps(safe(value) if isinstance(value, str) else value, ensure_ascii=False)}"
