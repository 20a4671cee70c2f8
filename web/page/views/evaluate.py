"""Starting an evaluation: its tasks, its variants, and its progress."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Response, UploadFile
from pydantic import Field

from agent.registry import AGENTS, BASELINE
from course.classroom.accounts import shared_tasks
from lab.evaluation.evaluate import Evaluation
from lab.evaluation.experiment import Experiment, Question
from lab.evaluation.result import Result
from lab.evaluation.rows import Variants, changed_prompts, line_up
from lab.evaluation.running import Runner
from lab.evaluation.task_file import SUITES, read_tasks, with_real_sources
from lab.projects.prompts import changed_prompt, prompts_of
from lab.report.tables import verdict
from lab.scoring.helper import Helper
from lab.scoring.task import Task
from llm.profiles import client_and_model
from rag.rag_store import DEFAULT_KB
from runtime.context import read_prompt
from runtime.errors import NotFound, UsageError
from runtime.events import Json
from runtime.i18n import t
from runtime.sources import environment
from runtime.sources.person import person
from runtime.threads import in_thread
from runtime.workspace.paths import upload_name
from web.exchange import Body, Name, served_tools
from web.page.jobs import Job, SharedJobs
from web.page.models import checked_model
from web.page.rendering import Notices, fragment, html
from web.page.views.begun import Begun, begun, drop
from web.page.views.experiments import Id, keep

router = APIRouter(prefix="/evaluate")

CHANGED = "changed"  # the name of the rows that have the changed prompt
_JOBS_OF_AN_ACCOUNT = 2
_NEED_DOCUMENTS = ("two-hops",)  # `playground reproduce` indexes those


class Design(Body):
    tasks: str
    agents: tuple[str, ...] = ()
    models: str = ""
    tools: str = ""
    limit: Annotated[int, Field(ge=1)] | None = None
    repeat: Annotated[int, Field(ge=1, le=100)] = 1
    jobs: Annotated[int, Field(ge=1, le=64)] = 1
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    against: str = ""
    user_model: str = ""
    edits: dict[str, str] = Field(default_factory=dict)  # new texts of prompts, in fields named like prompt-react
    fresh: bool = False


@router.get("/tasks")
def choose_tasks() -> Response:
    return fragment("task_files", names=list(_task_files()), chosen="", notices=[])


@router.post("/upload")
async def upload(file: UploadFile) -> Response:
    """The file is read before it is kept, so a faulty one replaces nothing."""
    name, data, notices = upload_name(file.filename or ""), await file.read(), Notices()
    (draft := _uploads() / "being-read" / name).parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(data)
    try:
        count = len(await in_thread(lambda: read_tasks(str(draft), notices.append)))
        said = (
            t("{name} replaced the earlier one.", name=name)
            if (_uploads() / name).exists()
            else t("{name} was added.", name=name)
        )
        draft.replace(_uploads() / name)
    except UsageError as error:
        raise UsageError(str(error).replace(str(draft), name)) from None
    finally:
        draft.unlink(missing_ok=True)
    if name != file.filename:
        said = t("The name {given} became {name}.", given=file.filename, name=name) + f" {said}"
    told = [f"{said} " + t("Tasks: {count}", count=count), *(notice.replace(str(draft), name) for notice in notices)]
    return fragment("task_files", names=list(_task_files()), chosen=name, notices=told)


@router.get("/prompts")
def usual_prompts(agents: str = "") -> Response:
    """Those that the chosen agents read."""
    chosen = [entry for name, entry in AGENTS.items() if name in (BASELINE, *agents.split(","))]
    paths = {name: path for entry in chosen for name, path in prompts_of(entry).items()}
    return fragment("prompts", prompts={name: read_prompt(path) for name, path in paths.items()})


@router.post("")
async def start(session: Name, design: Design, jobs: SharedJobs, kb: Name = DEFAULT_KB) -> Json:
    if not (file := _task_files().get(design.tasks)):
        raise NotFound(t("There are no tasks called {name}. Upload the file again.", name=design.tasks))
    notices, fresh = Notices(), design.fresh
    tasks = await in_thread(lambda: with_real_sources(read_tasks(str(file))[: design.limit], kb, notices.append))
    if user_model := checked_model(design.user_model):
        tasks = [task.played_by_a_model() for task in tasks]
    variants = _variants(design, notices).for_tasks(tasks)
    variants = replace(variants, agents=variants.agents or [BASELINE])
    options: Json = {"session": session, "knowledge_base": kb, "tool_names": served_tools(design.tools)}
    options |= {} if design.temperature is None else {"temperature": design.temperature}

    form = Begun(session=session, kb=kb, title=design.tasks, design=design.model_dump(mode="json", exclude={"fresh"}))

    async def work(job: Job) -> None:
        nonlocal fresh
        entrants = await line_up(variants, options, [notices])
        player = Helper(*client_and_model(user_model)) if user_model else None
        runner = Runner(
            Helper(entrants[0].llm, entrants[0].row.model),
            jobs=min(design.jobs, _JOBS_OF_AN_ACCOUNT) if person.get() else design.jobs,
            player=player,
        )
        evaluation = Evaluation(entrants, tasks, runner, repeat=design.repeat, fresh=fresh)
        fresh = False  # a job that is started again keeps what its first start did
        done = evaluation.done
        form.keep()

        def show(latest: str) -> None:
            job.send("status", html=html("progress", done=done, total=evaluation.total, latest=latest, notices=notices))

        def count(task: Task, result: Result) -> None:
            nonlocal done
            done += 1
            show(f"{task.id} | {result.row} | {t('failed') if result.failed else verdict(result, 60)}")

        show("")
        results, rows = await evaluation.run(count), [one.row for one in entrants]
        questions, helpers = Question.all_of(tasks), runner.helpers_of(tasks)
        how = design.repeat, variants.against, *helpers, changed_prompts(variants)
        keep(job, Experiment("evaluation", design.tasks, rows, questions, results, *how))
        drop(form.id)

    same = [job for job in jobs.live(session, "evaluate") if job.begun_id == form.id]
    job = same[0] if same else jobs.start(Job(session, "evaluate", design.tasks, work, begun_id=form.id))
    return {"address": job.address}


@router.post("/resume")
async def resume(id: Id, jobs: SharedJobs) -> Json:
    form = begun(id)
    return await start(form.session, Design.model_validate(form.design), jobs, form.kb)


def _variants(design: Design, notices: Notices) -> Variants:
    """A changed prompt always stands beside the usual one, and is tested against it."""
    models = [checked_model(name) for name in design.models.replace("，", ",").split(",") if name.strip()]
    overlay: dict[str, str] = {}
    for name, text in design.edits.items():
        overlay |= changed_prompt(name.removeprefix("prompt-"), text, notices.append)
    return Variants(design.agents, models, {"": {}, CHANGED: overlay} if overlay else {}, design.against or None)


def _task_files() -> dict[str, Path]:
    suites = sorted(SUITES.glob("*.jsonl"), key=lambda file: (file.stem != t("starter-en"), file.stem))
    uploaded = {
        file.name: file
        for folder in (shared_tasks(), _uploads())
        for file in sorted(folder.glob("*"))
        if file.is_file()
    }
    return {file.stem: file for file in suites if file.stem not in _NEED_DOCUMENTS} | uploaded


def _uploads() -> Path:
    return environment.home() / "uploaded-tasks"
