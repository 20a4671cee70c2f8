"""What goes under an answer: its sources, its files and the run's totals."""

import re
from collections import Counter

from agent.core.response import Tally
from database.terms import terms
from lab.report.lines import source_line
from runtime.i18n import t
from runtime.text.citations import by_number
from runtime.text.strings import money

_ABOUT_DOCUMENTS = re.compile(
    r"\b(my|our) (documents|docs|files|notes)\b|knowledge base|(我的|根[据據])(文档|文件)|知[识識][库庫]", re.I
)


def source_lines(tally: Tally) -> list[str]:
    files = tally.response.files
    return [*_citation_lines(tally), *[t("Files: {names}", names=", ".join(files))] * bool(files)]


def _citation_lines(tally: Tally) -> list[str]:
    """What the answer cites. If it cites nothing, where it probably came from, so that the user can still check it."""
    if cited := tally.response.citations:
        return [t("Sources:"), *map(source_line, cited)]
    shown = by_number(found for found in tally.retrievals if found.query).values()
    if tally.response.ok and _skipped_the_documents(tally):
        return [t("The model did not search your documents, so this is not from them. Try `playground rag search`.")]
    if not shown or not tally.response.ok:
        return []
    answer_terms = set(terms(tally.response.answer))
    shared = [answer_terms.intersection(terms(passage["text"])) for passage in shown]
    spread = Counter(term for words in shared for term in words)  # a word that every passage has tells nothing
    _, closest = max(zip(shared, shown, strict=True), key=lambda pair: sum(1 / spread[term] for term in pair[0]))
    if not spread:
        return [t("The answer cites nothing, and shares no word with the passages that were found.")]
    return [t("The answer cites nothing. By its words, the closest passage is:"), source_line(closest)]


def _skipped_the_documents(tally: Tally) -> bool:
    """A small model may write "according to your documents" and then make the rest up."""
    looked = tally.retrievals or tally.response.tool_calls
    return "rag_query" in tally.offered and not looked and bool(_ABOUT_DOCUMENTS.search(tally.task))


def ending_in_words(stop_reason: str | None) -> str:
    words = {
        "answered": t("answered"),
        "step_limit": t("step_limit"),
        "repeating": t("repeating"),
        "truncated": t("truncated"),
        "error": t("error"),
        "interrupted": t("interrupted"),
    }
    return words.get(stop_reason or "", t("unfinished"))


def totals(tally: Tally) -> str:
    response, about = tally.response, "~" * tally.tokens_estimated
    parts = [t("steps {steps}", steps=response.model_calls)]
    if response.requests > response.model_calls:
        parts.append(t("requests {count}", count=response.requests))
    parts.append(
        t(
            "tool calls {tools} | {seconds} s (model {model_seconds} s) | "
            "tokens {input} in ({cached} cached), {output} out",
            tools=len(response.tool_calls),
            seconds=f"{response.seconds:.1f}",
            model_seconds=f"{tally.model_seconds:.1f}",
            input=f"{about}{response.usage.input_tokens}",
            cached=response.usage.cached_tokens,
            output=f"{about}{response.usage.output_tokens}",
        )
    )
    if response.cost is not None:
        parts.append(t("cost {amount}", amount=about + money(response.cost)))
    return " | ".join([*parts, t("run {id}", id=response.run_id)])
