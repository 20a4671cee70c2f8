"""Reading the tasks of an evaluation, from a file as people write it or as a data set is published."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

from lab.scoring.grading import OWN_SCORERS
from lab.scoring.task import EVERYDAY, LETTERS, SCORERS, Task
from rag.sharing import reading
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.text.citations import is_from
from runtime.text.json_lines import bad_line
from runtime.text.records import QUESTION, Cells, read_records
from tools.world import world_called

SUITES = Path(__file__).parent / "suites"
MAX_TASKS = 10_000
MAX_CHARACTERS = 100_000
_ROUNDED = re.compile(r"-?\d[.,]\d{5}E\+1[1-4]")  # how Excel saves a whole number of 12 to 15 digits
_NAMES: dict[str, tuple[str, ...]] = {
    name: tuple(name.replace("_", gap) for gap in " -") for name in Task.model_fields
} | {
    "turns": ("对话", "對話"),
    "question": QUESTION,
    "answer": ("answers", "expected", "答案"),
    "id": ("task_id", "编号", "編號"),
    "options": ("choices", "选项", "選項"),
    "source": ("sources", "来源", "來源"),
    "tool": ("tools", "工具"),
    **{letter: (f"option {letter.lower()}", f"选项{letter.lower()}", f"選項{letter.lower()}") for letter in LETTERS},
}


def read_tasks(name: str, warn: Callable[[str], None] = lambda text: None) -> list[Task]:
    """`name` is a file, or one of the suites that come with the playground."""
    path = Path(name)
    if not path.exists() and (suite := SUITES / f"{path.name}.jsonl").is_file():
        path = suite
    tasks: list[Task] = []
    for number, (line, record) in enumerate(read_records(path, _NAMES), 1):
        if number > MAX_TASKS:
            raise UsageError(t("{path} has over {limit} tasks. Split it.", path=path, limit=MAX_TASKS))
        try:
            tasks.append(_checked(Task.model_validate({"id": number} | _usual_form(record))))
        except ValueError as error:
            _check_the_names(path, record)
            raise bad_line(path, line, error) from None
    parts = (one for task in tasks for one in (task, *task.turns))
    unknown = (field for task in parts if task.kind not in OWN_SCORERS for field in task.model_extra or ())
    for field in dict.fromkeys(unknown):
        close = get_close_matches(field.lower(), Task.model_fields, n=1)
        guess = " " + t("Did you mean {name}?", name=close[0]) if close else ""
        warn(t("{path}: the field {field} is not known, and is ignored.", path=path, field=field) + guess)
    return tasks


def _check_the_names(path: Path, record: Json) -> None:
    """A faulty task is often a misspelt heading, or a column of answers under another name."""
    unknown = [name for name in record if name not in _NAMES]
    for name in unknown:
        if close := get_close_matches(name.lower(), Task.model_fields.keys() - record.keys(), n=1, cutoff=0.75):
            problem = t("{path}: the name {name} is not known.", path=path, name=name)
            raise UsageError(f"{problem} " + t("Did you mean {name}?", name=close[0]))
    if unknown and isinstance(record, Cells) and set(record.columns) & _NAMES.keys() <= {"id", "question"}:
        raise UsageError(
            t("{path} needs a header row with question and {field}, and tasks below it.", path=path, field="answer")
        )


def with_real_sources(tasks: list[Task], kb: str, warn: Callable[[str], None]) -> list[Task]:
    """Many data sets use `source` to say where a task came from, such as gsm8k. That is no document to cite."""
    if not (named := dict.fromkeys(name for task in tasks if task.answers for name in task.source)):
        return tasks

    from rag.rag_store import get_rag_store

    with reading(kb):
        indexed = [document.source for document in get_rag_store().documents(kb)]
    unknown = [name for name in named if not any(is_from(source, name) for source in indexed)]
    ignored = {name for name in unknown if "://" in name or not re.search(r"\.[A-Za-z]\w{1,4}$", name)}
    for name in unknown[:5]:
        if name in ignored:
            warn(t("The source {name} is no document of the knowledge base, and is ignored.", name=name))
        else:
            warn(t("The source {name} is not in the knowledge base, so no answer can cite it.", name=name))
    kept = [[name for name in task.source if not (task.answers and name in ignored)] for task in tasks]
    return [task.model_copy(update={"source": names}) for task, names in zip(tasks, kept, strict=True)]


def _usual_form(record: Json) -> Json:
    fields, answer = dict(record), record.get("answer")
    if re.search("[\b\f]", f"{record.get('question')}{answer}"):  # what JSON makes of \frac and \begin
        raise ValueError(t("a backslash has to be doubled in JSON"))
    if fields.keys() >= {"prompt", "test", "entry_point"}:  # as HumanEval is published
        tests = f"{fields['test']}\ncheck({fields['entry_point']})"
        question = f"Complete this Python function.\n\n```python\n{fields['prompt'].strip()}\n```"
        own_id = {"id": fields["id"]} if "id" in fields else {}
        return own_id | {"question": question, "setup": fields["prompt"], "tests": tests}
    if "A" in fields and "B" in fields:
        fields["options"] = {letter: fields.pop(letter) for letter in LETTERS if letter in fields}
    if isinstance(options := fields.get("options"), dict):
        if [letter.upper() for letter in options] != list(LETTERS[: len(options)]):
            raise ValueError(t("the options must be A, B, C and so on, with none left out"))
        fields["options"] = list(options.values())
    if isinstance(turns := fields.get("turns"), list):
        fields["turns"] = [
            _usual_form(turn) if isinstance(turn, dict) and "turns" not in turn else turn for turn in turns
        ]
    if isinstance(answer, list):
        fields["accepted"] = fields.pop("answer")
    elif isinstance(answer, str):
        if isinstance(record, Cells) and _ROUNDED.fullmatch(answer):
            raise ValueError(t("a spreadsheet has rounded the answer; format its column as text"))
        fields["answer"] = re.sub(r"(?s).*#### *(?=.{1,40}$)", "", answer.strip())  # GSM8K has the working first
    if isinstance(record, Cells) and record.has_decimal_commas:
        for name in fields.keys() & {"answer", "accepted"}:
            fields[name] = re.sub(r"((?:^|\|) *-?\d+),(\d+)(?![\d,.])", r"\1.\2", fields[name])
    return fields


def _checked(task: Task) -> Task:
    if max(map(len, [task.question, *task.answers, *(turn.question for turn in task.turns)])) > MAX_CHARACTERS:
        raise ValueError(t("a question or an answer is over {limit} characters", limit=f"{MAX_CHARACTERS:,}"))
    if not task.is_scored:
        raise ValueError(t("answer: it is missing"))
    if task.world not in (None, EVERYDAY):
        try:
            world_called(task.world)
        except UsageError as error:
            raise ValueError(str(error).rstrip(".。")) from None
    if unknown := [one.scorer for one in (task, *task.turns) if one.scorer not in (None, *SCORERS, *OWN_SCORERS)]:
        known = ", ".join([*SCORERS, *OWN_SCORERS])
        raise ValueError(
            t(
                "there is no scorer called {name}; choose from {known}, or load it with --plugin",
                name=unknown[0],
                known=known,
            )
        )
    return task
