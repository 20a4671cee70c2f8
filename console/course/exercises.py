"""An exercise at the terminal: starting it, checking it, and running it on a real model."""

from dataclasses import asdict
from pathlib import Path

from agent.core.agent import Agent
from agent.core.budget import Budget
from console.configuration.first_start import offer_setup
from console.course.paging import mark_as_done, paragraphs, show_command
from console.experiment_view import show_experiment
from console.experiments import Design, evaluate_tasks, keep, prepare
from console.invocation import as_typed
from console.running import check_prices, run_task
from course import exercises
from course.catalog import PROJECT, Unit
from course.marking.checks import check_files
from course.marking.far_side import FILE
from course.marking.project import tasks_for
from course.running import ExerciseAgent
from lab.evaluation.rows import Variants
from lab.evaluation.task_file import read_tasks
from lab.projects.plugins import PLUGINS, load_plugins
from lab.submissions.unpacking import files_of
from llm.profiles import client_and_model
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal import screen

MAX_CALLS = 40  # a learner's loop may never end, and each call may cost money


def start(unit: Unit, folder: Path) -> None:
    for file in exercises.start(unit, folder):
        screen.show_result(str(file))
    label = t("Read README.md, and write your code in {file}. Then check it:", file=FILE)
    show_command(label, f"playground learn check {as_typed(folder)}")


def check(folder: Path, *, as_json: bool) -> int:
    unit = exercises.unit_in(folder)
    outcomes = check_files(unit.exercise, files_of(folder))
    failed = [outcome for outcome in outcomes if not outcome.passed]
    if as_json:
        checks = [
            asdict(one.check) | {"passed": one.passed, "seen": one.seen, "printed": one.printed} for one in outcomes
        ]
        screen.show_json({"exercise": unit.exercise.name, "passed": not failed, "checks": checks})
    else:
        for one in outcomes:
            line = f"[{'x' if one.passed else ' '}] {one.check.behaviour}"
            screen.console(results=True).print(screen.styled(line, "green" if one.passed else "red"), soft_wrap=True)
        if printed := (failed or outcomes)[0].printed.rstrip():
            screen.show_result("\n" + t("Your code printed:") + f"\n{printed}")
        if failed:  # one hint at a time, since one mistake often fails several checks
            missing = t("Missing: {behaviour}", behaviour=failed[0].check.behaviour)
            screen.show_result(f"\n{missing}\n{failed[0].seen}\n" + t("Hint: {hint}", hint=failed[0].check.hint))
    if failed:
        return 1
    if unit.exercise.name == PROJECT:
        label = t("All checks pass. The project is done when your agent beats the baseline on a real model:")
    else:
        label = t("All checks pass. Now run it on a real model:")
        _note_as_done(unit.exercise.name, folder)
    show_command(label, f"playground learn run {as_typed(folder)}")
    return 0


def _note_as_done(name: str, folder: Path) -> None:
    if exercises.is_this_learners(folder):
        mark_as_done(name)
    else:
        paragraphs(t("This exercise was started by someone else, so your own progress stays as it is."), "dim")


def run(
    folder: Path,
    task: str | None,
    model: str | None,
    total_tokens: int | None,
    total_cost: float | None,
    *,
    verbose: bool,
) -> int:
    unit = exercises.unit_in(folder)
    if unit.exercise.name == PROJECT and not task:
        return _score_project(folder, model, total_tokens, total_cost)
    offer_setup()
    llm, model = client_and_model(model)
    check_prices(total_cost, [llm])
    screen.say(t("Task: {task}", task=(task := task or unit.exercise.example)), "cyan")
    if unit.exercise.name == PROJECT:
        kind, tool_names = _load_project(folder)
        agent = kind(llm=llm, model=model, tool_names=tool_names)
    else:
        agent = ExerciseAgent(llm=llm, model=model, folder=folder)
    return run_task(agent, task, verbose=verbose, budget=Budget(calls=MAX_CALLS))


def _load_project(folder: Path) -> tuple[type[Agent], list[str]]:
    """The learner's agent, and the names of the tools that it is offered."""
    load_plugins([folder])
    plugin = next(plugin for plugin in PLUGINS if plugin.path == folder.resolve())
    if not plugin.agents:
        raise UsageError(t("{path} has no agent. `playground learn check` says what is missing.", path=folder))
    return plugin.agents[-1], list(dict.fromkeys(["calculator", *(tool.name for tool in plugin.tools)]))


def _score_project(folder: Path, model: str | None, total_tokens: int | None, total_cost: float | None) -> int:
    """This is `playground eval`, on our own copy of the project's tasks."""
    options = {"tool_names": _load_project(folder)[1], "knowledge_base": "default"}
    variants = Variants(models=[model] if model else [])
    design = Design(variants, options, Budget(), total_tokens=total_tokens, total_cost=total_cost)
    tasks = read_tasks(str(tasks_for(files_of(folder))), screen.warn)
    show_experiment(experiment := evaluate_tasks(PROJECT, tasks, *prepare(design), design, fresh=False))
    keep(experiment, None)
    if not any(row.verdict == "better" for row in experiment.summaries()):
        paragraphs(
            t("Your agent is not yet clearly better than the baseline. Read the runs that went wrong."), "yellow"
        )
        return 1
    _note_as_done(PROJECT, folder)
    paragraphs(t("Your agent beats the baseline by more than luck. The project is done."), "bold green")
    return 0
