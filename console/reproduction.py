"""`reproduce`: what a paper found, what that gave on the default model, and what it gives on the user's."""

from dataclasses import asdict, dataclass
from pathlib import Path

from agent.core.budget import Budget
from console.experiments import Design, evaluate_tasks, keep, prepare
from lab.evaluation.rows import Variants
from lab.evaluation.task_file import SUITES, read_tasks, with_real_sources
from lab.papers import reproduction
from lab.papers.catalog import PAPERS, Paper, recorded
from lab.report import tables
from lab.report.experiment_export import check_output
from llm.profiles import client_and_model
from runtime.errors import UsageError
from runtime.events import Json
from runtime.i18n import t, translate_later
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, confirm
from runtime.text.strings import money

USUAL_LIMIT = 30  # tasks of a public set
_WERE_SEEN = translate_later("These tasks were used to develop the prompts, so the gain may be too high.")


@dataclass(frozen=True)
class Choices:
    file: Path | None
    limit: int | None
    model: str | None
    kb: str
    jobs: int
    output: Path | None
    fresh: bool
    only_recorded: bool
    yes: bool
    as_json: bool


def list_papers(*, as_json: bool) -> None:
    if as_json:
        return screen.show_json(list(map(_about, PAPERS.values())))
    rows = []
    for paper in PAPERS.values():
        one = recorded().of(paper)
        shares = f"{one.rows[0].accuracy:.0%} -> {one.rows[-1].accuracy:.0%}"
        rows.append(
            (paper.agent, paper.title, one.tasks + " *" * (not one.unseen), shares, one.gain, f"{one.cost:.1f}x")
        )
    screen.show_table([t("Name"), t("Paper"), t("Tasks"), t("Accuracy"), t("Gain"), t("Tokens")], rows)
    screen.say(t("A gain is in points over the baseline, with its 95% interval."), "dim")
    screen.say("* " + t(_WERE_SEEN), "dim")
    screen.say(
        t(
            "These results were recorded on {model}. To run one yourself: playground reproduce NAME",
            model=recorded().model,
        )
    )
    return None


def reproduce(paper: Paper, choices: Choices) -> int:
    file = choices.file or SUITES / f"{paper.tasks.suite}.jsonl"
    tasks = read_tasks(str(file), screen.warn)[: choices.limit or USUAL_LIMIT]
    if choices.output:
        check_output(choices.output, choices.file)
    screen.say(paper.title, "bold")
    screen.say(t(paper.finding))

    llm, model = client_and_model(choices.model)
    if choices.only_recorded or not llm.is_at_hand(model=model):
        screen.show_json(_about(paper)) if choices.as_json else _show_recorded(paper)
        if not choices.only_recorded:
            screen.say(t("No model is ready, so nothing was run. `playground setup` chooses or downloads one."))
        return 0

    cost = reproduction.estimate(paper, len(tasks), llm.prices)
    _announce(paper, choices, len(tasks), cost, is_embedded=llm.provider.name == "local")
    if at_terminal() and not (choices.yes or confirm(t("Run it?"))):
        _show_recorded(paper)
        return 0

    kb = _knowledge_base(paper, choices)
    variants = Variants(reproduction.agents_of(paper), [choices.model] if choices.model else [], against=paper.baseline)
    design = Design(variants, {"tool_names": list(paper.tasks.tools), "knowledge_base": kb}, Budget(), 1, choices.jobs)
    entrants, runner = prepare(design)
    title, tasks = (choices.file.name if choices.file else paper.tasks.suite), with_real_sources(tasks, kb, screen.warn)
    entrants = reproduction.with_random_search(entrants)
    experiment = evaluate_tasks(title, tasks, entrants, runner, design, fresh=choices.fresh)
    if choices.as_json:
        screen.show_json(experiment.to_json() | _about(paper) | {"estimate": asdict(cost)})
    else:
        _show_recorded(paper)
        screen.show_result("\n" + t("Your run, on {model}, with {tasks}:", model=experiment.models[0], tasks=title))
        screen.show_table(*tables.side_by_side(summaries := experiment.summaries()))
        for note in tables.notes(experiment, summaries):
            screen.say(note, "dim")
    return keep(experiment, choices.output)


def _announce(paper: Paper, choices: Choices, count: int, cost: reproduction.Estimate, *, is_embedded: bool) -> None:
    source = str(choices.file) if choices.file else f"{paper.tasks.suite} ({t(paper.tasks.about_suite)})"
    screen.say("\n" + t("This run has {count} tasks, from {source}.", count=count, source=source))
    screen.say(
        t("Expect about {requests} requests and {tokens} tokens.", requests=cost.requests, tokens=f"{cost.tokens:,}")
    )
    if cost.most_money:
        screen.say(t("At your prices, that many tokens cost at most {amount}.", amount=money(cost.most_money)))
    if is_embedded:
        screen.say(t("On a laptop's processor that can take hours. --limit 5 is quicker, and Ctrl-C loses nothing."))


def _knowledge_base(paper: Paper, choices: Choices) -> str:
    if "rag_query" not in paper.tasks.tools:
        return "default"
    if not choices.file:
        screen.say(t("Its documents go into the knowledge base {kb}.", kb=reproduction.KNOWLEDGE_BASE), "dim")
        reproduction.index_documents()
        return reproduction.KNOWLEDGE_BASE

    from rag.rag_store import get_rag_store

    if not get_rag_store().documents(choices.kb):
        raise UsageError(t("These questions need documents. Index them with `playground rag index`, and give --kb."))
    return choices.kb


def _show_recorded(paper: Paper) -> None:
    one = recorded().of(paper)
    screen.show_result("\n" + t("Recorded on {model}, with {tasks}:", model=recorded().model, tasks=one.tasks))
    screen.show_table(*tables.side_by_side(one.rows))
    if not one.unseen:
        screen.say(t(_WERE_SEEN), "dim")


def _about(paper: Paper) -> Json:
    one = recorded().of(paper)
    rows = [row.to_json() for row in one.rows]
    on_record = {"model": recorded().model, "tasks": one.tasks, "unseen": one.unseen, "agents": rows}
    return {"name": paper.agent, "paper": paper.title, "finding": t(paper.finding), "recorded": on_record}
