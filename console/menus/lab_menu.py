"""The lab's commands, as a menu."""

from console.commands import agents, experiments, lab, projects, runs
from console.menus.task_prompt import ask_task
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.terminal.line_input import Entry, choose, confirm, read_line, run_menu, typed_path
from runtime.text.names import listed_names


def lab_menu() -> None:
    entries: list[Entry] = [
        (t("Compare the agents on one task"), _compare),
        (t("Evaluate them on a file of tasks"), _evaluate),
        (t("Step through a run"), _step),
        (t("List the runs"), runs.list_runs),
        (t("Inspect a run"), _inspect),
        (t("Replay a run"), lambda: runs.replay(ask_run_id())),
        (t("Fork a run"), _fork),
        (t("See where two runs part"), lambda: runs.diff(ask_run_id(), ask_run_id())),
        (t("Export runs as a web page"), _export),
        (t("Test a change: other prompts, or another model"), _test_a_change),
        (t("Open an earlier comparison or evaluation"), _reopen),
        (t("Copy prompts, to change them"), _copy_prompts),
        (t("Start a project of your own"), lambda: projects.new(typed_path(with_default(t("Folder"), "my-agent")))),
        (t("Repeat a paper's experiment"), _reproduce),
    ]
    run_menu(lambda: t("Lab"), entries, t("Back"))


def _optional(label: str) -> str | None:
    return read_line(t("{label} (empty to skip): ", label=label)) or None


def with_default(label: str, default: str) -> str:
    return read_line(f"{label} [{default}]: ").strip("\"'“”") or default


def ask_run_id() -> str:
    return with_default(t("Run"), "last")


def _number(typed: str) -> int:
    if not typed.isdecimal() or len(typed) > 9 or int(typed) < 1:
        raise UsageError(t("{name} must be a whole number, at least 1.", name=repr(typed)))
    return int(typed)


def _limit() -> int | None:
    return _number(typed) if (typed := _optional(t("How many of its tasks"))) else None


def _compare() -> None:
    if task := ask_task("plan"):
        lab.compare(task, expect=_optional(t("The right answer")), agents=_optional(t("Agents, with commas")))


def _evaluate() -> None:
    file = with_default(t("Task file"), t("starter-en"))
    lab.evaluate(file, limit=_limit(), agents=_optional(t("Agents, with commas")))


def _reproduce() -> None:
    lab.reproduce()
    lab.reproduce(with_default(t("Name"), "code"), limit=_limit())


def _test_a_change() -> None:
    file, agent = with_default(t("Task file"), t("starter-en")), with_default(t("Agent"), "react")
    folder, models = _optional(t("The folder of changed prompts")), _optional(t("Models, with commas"))
    limit, repeat = _limit(), _number(with_default(t("Runs of each task"), "1"))
    prompts = [typed_path(folder)] if folder else None
    lab.evaluate(file, agents=agent, model=models, prompts=prompts, against=agent, repeat=repeat, limit=limit)


def _reopen() -> None:
    experiments.list_experiments()
    chosen, file = with_default(t("Experiment"), "last"), _optional(t("A file to save it in, .html or .csv"))
    experiments.show(chosen, output=typed_path(file) if file else None)


def _copy_prompts() -> None:
    projects.list_prompts()
    chosen = listed_names(_optional(t("Prompts, with commas")) or "")
    projects.copy(typed_path(with_default(t("Folder"), "my-prompts")), chosen)


def _step() -> None:
    from agent.registry import AGENTS

    names = list(AGENTS)
    if (choice := choose(names, t("Back"))) is not None and (task := ask_task(names[choice])):
        agents.run(names[choice], task, step=True)


def _inspect() -> None:
    runs.show(run := ask_run_id())
    while call := _optional(t("A model call's number, to read it in full")):
        runs.show(run, at=_number(call))


def _fork() -> None:
    runs.show(run := ask_run_id())
    runs.fork(
        run,
        at=_number(with_default(t("The first live model call"), "1")),
        tool_result=_optional(t("A new last tool result")),
        system=_optional(t("A new system prompt")),
        model=_optional(t("Another model")),
        step=confirm(t("Pause before each live call?")),
    )


def _export() -> None:
    chosen = with_default(t("Runs, with spaces"), "last").split()
    page = typed_path(with_default(t("File"), "run.html"))
    runs.export(chosen, page if page.suffix or page.is_dir() else page.with_suffix(".html"))
