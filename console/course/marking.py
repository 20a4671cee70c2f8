"""`mark`, and the submissions that `eval` and `compare` take."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from console.experiments import Design, prepare, results_of, tasks_in
from console.running import spending_at_most
from course.catalog import PROJECT, Exercise, unit_called
from course.classroom import hand_ins
from course.classroom.accounts import account_called, accounts
from course.marking import project
from course.marking.marks import Mark, feedback, gradebook, mark_exercise, mark_of_runs
from course.marking.own_exercise import read_exercise
from lab.evaluation.evaluate import Evaluation
from lab.evaluation.task_file import SUITES
from lab.projects.plugins import Plugin, with_names
from lab.submissions.loading import Submission, load_submissions
from lab.submissions.process import has_a_sandbox
from runtime.errors import NotFound, UsageError
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, confirm
from runtime.text.spreadsheet import as_csv
from runtime.text.strings import one_line
from runtime.workspace.paths import upload_name


def take_in(paths: Sequence[Path] | None, tasks: Path | None, *, yes: bool) -> None:
    if paths:
        _load(_read(paths, tasks), yes=yes)


def mark(what: str, paths: Sequence[Path], design: Design, output: Path, *, yes: bool, as_json: bool) -> None:
    """With no `paths`, it marks what has been handed in on the server, and gives each student the result."""
    exercise, name = _exercise_called(what), Path(what).stem if Path(what).suffix else Path(what).resolve().name
    name = unit.exercise.name if (unit := unit_called(what)) else name
    table = output if output.suffix.lower() == ".csv" else output / "marks.csv"
    if table.resolve() == Path(what).resolve():
        raise UsageError(t("That would overwrite the tasks in {path}. Give another name.", path=table))
    (pages := output.with_suffix("") if table == output else output).mkdir(parents=True, exist_ok=True)
    submissions = _read(paths, Path(what)) if paths else _handed_in(name)
    if exercise and exercise.name != PROJECT:
        marks = _mark_exercises(exercise, submissions)
    else:
        with spending_at_most(design.total_tokens, design.total_cost):
            marks = _mark_agents(None if exercise else what, submissions, design, yes=yes)
    for number, one in enumerate(marks, 1):
        page = feedback(exercise.title if exercise else name, one)
        (pages / upload_name(f"{number:02} {one.student.replace('/', ' ')}.html")).write_text(page, encoding="utf-8")
        if not paths:
            hand_ins.give_mark(account_called(one.student), name, one.score, page)
    table.write_bytes(as_csv(gradebook(marks)))
    if as_json:
        screen.show_json({"what": name, "marks": list(map(asdict, marks))})
    else:
        rows = [[one.student, f"{one.score:.0%}", one_line(one.problem, 100)] for one in marks]
        screen.show_table([t("Student"), t("Mark"), ""], rows)
    screen.say(t("The marks are in {table}, and each student's feedback is in {pages}.", table=table, pages=pages))


def _exercise_called(what: str) -> Exercise | None:
    """None for a file of tasks."""
    if Path(what).is_file() and Path(what).name != "exercise.toml":
        return None
    if (unit := unit_called(what)) and not Path(what, "exercise.toml").exists():
        return unit.exercise
    if Path(what).exists():
        return read_exercise(Path(what) if Path(what).is_dir() else Path(what).parent)
    if not (SUITES / f"{what}.jsonl").is_file():
        raise NotFound(t("{name} is neither a file of tasks nor an exercise.", name=what))
    return None


def _read(paths: Sequence[Path], tasks: Path | None) -> list[Submission]:
    if missing := [path for path in paths if not path.exists()]:
        raise NotFound(t("{path} does not exist. Check the path.", path=missing[0]))
    distinct = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100  (no link is followed)
    return [Submission.read(name, path, tasks) for name, path in with_names(distinct)]


def _handed_in(name: str) -> list[Submission]:
    files = {account.name: file for account in accounts() if (file := hand_ins.file_of(account, name)).exists()}
    if not files:
        raise NotFound(t("Nobody has handed in {name}. To mark folders or zip files, name them.", name=name))
    return [Submission.read(student, file) for student, file in files.items()]


def _mark_exercises(exercise: Exercise, submissions: list[Submission]) -> list[Mark]:
    marks = []
    with screen.progress(t("Marking"), len(submissions)) as move_to:
        for one in submissions:
            marks.append(mark_exercise(exercise, one))
            move_to(len(marks))
    return marks


def _mark_agents(tasks: str | None, submissions: list[Submission], design: Design, *, yes: bool) -> list[Mark]:
    """With no `tasks`, it is the course's project, whose tasks are in each student's own language."""
    files = [tasks or str(project.tasks_for(one.files)) for one in submissions]
    to_do = {file: tasks_in(file, design) for file in dict.fromkeys(files)}
    given = submissions if tasks else [replace(one, files=project.with_the_shop(one.files)) for one in submissions]
    plugins, by_file, marks = _load(given, yes=yes), defaultdict[str, list[Plugin]](list), {}
    for file, plugin in zip(files, plugins, strict=True):
        by_file[file].append(plugin)
    for file, group in by_file.items():
        names = [plugin.agents[-1].name for plugin in group]
        tools = ["calculator", *(name for plugin in group for name in plugin.tool_names)]
        options = design.options if tasks else {"tool_names": list(dict.fromkeys(tools))} | design.options
        entrants, runner = prepare(replace(design, variants=replace(design.variants, agents=names), options=options))
        entrants = [entrant for entrant in entrants if entrant.row.agent in names]
        results = results_of(Evaluation(entrants, to_do[file], runner), to_do[file], entrants)
        for plugin, name in zip(group, names, strict=True):
            own = [result for result in results if result.agent == name]
            marks[plugin.name] = mark_of_runs(plugin.name, to_do[file], own, plugin.problem)
    return [marks[one.name] for one in submissions]


def _load(submissions: list[Submission], *, yes: bool) -> list[Plugin]:
    if not (has_a_sandbox() or yes):
        risk = t(
            "The sandbox for agents needs Linux and bubblewrap. Without it, their code can read and change your files."
        )
        if not (at_terminal() and confirm(f"{risk} " + t("Run it all the same?"))):
            raise UsageError(f"{risk} " + t("--yes runs it all the same."))
    with screen.progress(t("Loading {count} submissions", count=len(submissions)), None):
        plugins = asyncio.run(load_submissions(submissions))
    for plugin in (plugin for plugin in plugins if plugin.problem):
        screen.warn(f"{plugin.name}: {plugin.problem}")
    return plugins
