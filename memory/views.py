"""How memories and decisions about them are shown."""

from collections.abc import Sequence

from memory.records import Memory, Statement
from runtime import clock
from runtime.events import MemoryDecision
from runtime.i18n import t
from runtime.terminal import screen


def decision_text(decision: MemoryDecision) -> str:
    values = vars(decision) | {"reason": t(decision.reason)}
    doubt = t("It may contradict {beside}. Both are kept; forget one if it is wrong.", **values)
    text = {
        "saved": t('saved {text} (evidence: "{evidence}")', **values),
        "replaced": t('replaced {previous} with {text} (evidence: "{evidence}")', **values),
        "merged": t("already known: {text}", **values),
        "rejected": t("rejected, because {reason}: {text}", **values).rstrip(":： "),
        "passed": t("passed the checks, but a fork stores nothing: {text}", **values),
        "nothing": t("nothing to save"),
        "failed": t("extraction failed. {reason}", **values),
    }[decision.outcome]
    return f"{text} {doubt}" if decision.beside else text


class DecisionPrinter(screen.NoticesOnce):
    """A listener for extraction runs, which have no trace of their own."""

    def __call__(self, event: object) -> None:
        super().__call__(event)
        if isinstance(event, MemoryDecision):
            screen.say(f"{t('Memory')}: {decision_text(event)}", "yellow" if event.outcome == "failed" else "dim")


def row_of(statement: Statement) -> list[str]:
    origins = {"user": t("the user"), "tool": t("a tool"), "manual": t("manual")}
    quote = "" if statement.evidence == statement.text else statement.evidence
    source = f"{origins[statement.origin]} {statement.run_id}".strip()
    kinds = {"fact": t("fact"), "preference": t("preference"), "snapshot": t("snapshot"), "note": t("note")}
    return [statement.text, kinds[statement.source_type], quote, source, clock.local_time(statement.created_at)]


def headings() -> list[str]:
    return [t("Memory"), t("Kind"), t("Evidence"), t("From"), t("Date")]


def show_memories(memories: Sequence[Memory]) -> None:
    if memories:
        screen.show_table(["ID", *headings()], [[memory.id, *row_of(memory)] for memory in memories])
    else:
        screen.say(t("No memories. Chat saves them, and so does `playground memory add`."))


def as_markdown(memories: Sequence[Memory]) -> str:
    lines = [
        f"- {' '.join(memory.text.split())} ({memory.source_type}, {clock.local_date(memory.created_at)})"
        for memory in memories
    ]
    about = t("This is only a view: `playground memory` changes the memories.")
    return "\n".join([f"# {t('Memory')}", "", about, "", *lines]).strip()


def show_history(memory: Memory, earlier: Sequence[Statement]) -> None:
    rows = [*([t("replaced"), *row_of(old)] for old in earlier), [t("current"), *row_of(memory)]]
    screen.show_table(["", *headings()], rows)
