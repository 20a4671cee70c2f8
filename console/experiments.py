"""Running a comparison or an evaluation at the terminal."""

import asyncio
import re
from dataclasses import dataclass, replace
from pathlib import Path

from agent.core.budget import Budget
from console.configuration.first_start import offer_setup
from console.experiment_view import save_as, show_experiment
from console.running import check_prices, spending_at_most
from console.trace import Warnings
from lab.evaluation.compare import Entry, compare
from lab.evaluation.evaluate import Evaluation
from lab.evaluation.experiment import Experiment, ExperimentStore, Question
from lab.evaluation.result import Result
from lab.evaluation.rows import Entrant, Variants, changed_prompts, line_up
from lab.evaluation.running import Runner
from lab.evaluation.summary import below
from lab.evaluation.task_file import read_tasks, with_real_sources
from lab.projects.plugins import check_unchanged
from lab.projects.prompts import read_overlay
from lab.report.ending import ending_in_words
from lab.report.experiment_export import check_output
from lab.report.export import check_target
from lab.report.tables import verdict
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from llm.profiles import client_and_model
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.sources import environment
from runtime.terminal import screen
from runtime.text.strings import one_line


@dataclass(frozen=True)
class Design:
    """An experiment, apart from its tasks."""

    variants: Variants
    options: Json
    budget: Budget
    repeat: int = 1
    jobs: int = 1
    judge: str | None = None
    user_model: str | None = None
    fail_under: float | None = None
    total_tokens: int | None = None  # this and the next, for the whole command
    total_cost: float | None = None


def variants_of(
    agents: list[str] | None, models: str | None, folders: list[Path] | None, against: str | None
) -> Variants:
    typed = map(str.strip, re.split("[,，、]", models or ""))  # not at spaces, which a model's path may have
    names = [folder.resolve().name for folder in folders or ()]
    overlays = {
        name if names.count(name) == 1 else folder.as_posix(): read_overlay(folder, screen.warn)
        for name, folder in zip(names, folders or (), strict=True)
    }
    if against and (folder := Path(against).name) in overlays:  # as the shell completes it: ./mine/
        against = folder
    return Variants(agents, list(dict.fromkeys(filter(None, typed))), overlays, against)


def prepare(design: Design) -> tuple[list[Entrant], Runner]:
    check_unchanged()
    offer_setup()
    entrants = asyncio.run(line_up(design.variants, design.options, [screen.NoticesOnce()]))
    embedded = [entrant.llm for entrant in entrants if entrant.is_embedded]
    if design.jobs > 1 and embedded:
        screen.warn(t("The embedded model does one run at a time, so --jobs does not speed it up."))
    if design.repeat > 1 and embedded:
        settings = embedded[0].settings
        if not (design.options.get("temperature", settings.llm_temperature) or settings.llm_thinking):
            screen.warn(t("At temperature 0 the repeats will be nearly the same. Add --temperature 0.7."))
    judge, player = (
        Helper(*client_and_model(named)) if named else Helper(entrants[0].llm, entrants[0].row.model)
        for named in (design.judge, design.user_model)
    )
    clients = [entrant.llm for entrant in entrants]
    check_prices(design.total_cost, [judge.llm, player.llm, *clients])
    check_prices(design.budget.cost, clients)
    return entrants, Runner(judge, design.budget, design.jobs, player)


def _models(entrants: list[Entrant]) -> str:
    return ", ".join(dict.fromkeys(entrant.row.model for entrant in entrants))


def tasks_in(file: str, design: Design, limit: int | None = None) -> list[Task]:
    tasks = with_real_sources(read_tasks(file, screen.warn)[:limit], design.options["knowledge_base"], screen.warn)
    return [task.played_by_a_model() for task in tasks] if design.user_model else tasks


def one_task_in(file: str, wanted: str, design: Design) -> Task:
    if not (task := next((task for task in tasks_in(file, design) if task.id == wanted.strip()), None)):
        raise UsageError(t("{path} has no task with the id {id}.", path=file, id=wanted))
    return task


def typed_task(question: str, expected: str | None) -> Task:
    if not question.strip():
        raise UsageError(t("The task is empty. Say what the agent should do."))
    if expected is not None and not expected.strip():
        raise UsageError(t("--expect is empty. Give the right answer, or leave it out."))
    return Task(id="1", question=question, answer=expected)


def run_comparison(task: Task, design: Design, output: Path | None, *, as_json: bool) -> int:
    """Returns the exit code: 1 only if no agent answered."""
    if output and output.suffix.lower() == ".csv":
        check_output(output)
    elif output:
        check_target(output)
    entrants, runner = prepare(design)
    rows, done, warnings = [entrant.row for entrant in entrants], list[Entry](), Warnings()
    label = t("Comparing {agents} on {model}", agents=", ".join(row.name for row in rows), model=_models(entrants))
    with screen.progress(label, len(rows) * design.repeat) as move_to:

        def count(entry: Entry) -> None:
            done.append(entry)
            move_to(len(done))
            screen.say(f"{entry.result.row}: {ending_in_words(entry.result.stop_reason)}, {entry.result.run_id}", "dim")

        entries = asyncio.run(compare(entrants, task, runner, design.repeat, count, lambda _: [warnings]))

    results, about = [entry.result for entry in entries], (design.variants.against, *runner.helpers_of([task]))
    experiment = Experiment("comparison", task.question, rows, Question.all_of([task]), results, design.repeat, *about)
    if as_json:
        screen.show_json([entry.to_json() for entry in entries])
    else:
        show_experiment(experiment)
    return keep(experiment, output)


def run_evaluation(
    file: str, limit: int | None, design: Design, output: Path | None, *, fresh: bool, as_json: bool
) -> int:
    tasks = tasks_in(file, design, limit)
    if output:
        check_output(output, Path(file))
    design = replace(design, variants=design.variants.for_tasks(tasks))
    experiment = evaluate_tasks(Path(file).name, tasks, *prepare(design), design, fresh=fresh)
    if as_json:
        screen.show_json(experiment.to_json())
    else:
        show_experiment(experiment)
    code = keep(experiment, output)
    for row in below(experiment.summaries(), design.fail_under or 0):
        shown = {"accuracy": f"{row.accuracy:.1%}", "wanted": f"{design.fail_under:.1%}"}
        screen.show_error(t("{row} is at {accuracy}, which is under {wanted}.", row=row.row, **shown))
        code = 1
    return code


def evaluate_tasks(
    title: str, tasks: list[Task], entrants: list[Entrant], runner: Runner, design: Design, *, fresh: bool
) -> Experiment:
    with spending_at_most(design.total_tokens, design.total_cost):
        results = results_of(Evaluation(entrants, tasks, runner, repeat=design.repeat, fresh=fresh), tasks, entrants)
    rows, against = [entrant.row for entrant in entrants], design.variants.against
    about = (*runner.helpers_of(tasks), changed_prompts(design.variants))
    return Experiment("evaluation", title, rows, Question.all_of(tasks), results, design.repeat, against, *about)


def results_of(evaluation: Evaluation, tasks: list[Task], entrants: list[Entrant]) -> list[Result]:
    if done := evaluation.done:
        screen.say(
            t("Resuming: {done} of {total} runs are done. --fresh starts again.", done=done, total=evaluation.total)
        )
    label = t("Evaluating {count} tasks on {model}", count=len(tasks), model=_models(entrants))
    with screen.progress(label, evaluation.total) as move_to:

        def count(task: Task, result: Result) -> None:
            nonlocal done
            move_to(done := done + 1)
            wanted = "" if result.correct or result.failed else f" ({t('Expected')}: {one_line(task.expected, 60)})"
            screen.say(
                f"[{done}/{evaluation.total}] {task.id} {result.row} {result.run_id} {verdict(result, 60)}{wanted}",
                "dim",
            )

        move_to(done)
        try:
            return asyncio.run(evaluation.run(count, [Warnings()]))
        except KeyboardInterrupt:
            screen.say(t("The finished runs are saved. The same command goes on from here."))
            raise


def keep(experiment: Experiment, output: Path | None) -> int:
    ExperimentStore(environment.home()).save(experiment)
    screen.say(
        t("To see it again, or to save it with -o FILE: playground experiments show {id}", id=experiment.id), "dim"
    )
    if output:
        save_as(experiment, output)
    return int(all(result.failed for result in experiment.results))
