"""How the knowledge base's console shows its results."""

from dataclasses import asdict, astuple

from rag.document_preprocess import ocr
from rag.evaluation import Evaluation
from rag.indexing import IndexReport, encoding_note
from rag.rag_store import Passage
from runtime.events import Json
from runtime.i18n import t
from runtime.terminal import screen
from runtime.text.citations import place_of
from runtime.text.strings import one_line

_MISSES_SHOWN = 10


def show_report(report: IndexReport, *, as_json: bool) -> None:
    for warning in warnings_of(report):
        screen.warn(warning)
    screen.show_json(asdict(report)) if as_json else screen.show_result(counts_of(report))


def warnings_of(report: IndexReport) -> list[str]:
    warnings = [
        t("{path} was skipped: {reason}.", path=path, reason=reason) for path, reason in report.problems.items()
    ]
    warnings += [encoding_note(path, encoding) for path, encoding in report.encodings.items()]
    if report.unsupported:
        listed = ", ".join(report.unsupported[:5]) + (", ..." if len(report.unsupported) > 5 else "")
        warnings.append(t("Files of unsupported kinds ({count}): {paths}", count=len(report.unsupported), paths=listed))
    if any(path.lower().endswith(ocr.PICTURES) for path in report.unsupported):
        warnings[-1] += f" ({ocr.how_to_install()})"
    return warnings


def counts_of(report: IndexReport) -> str:
    counts = asdict(report) | {"skipped": len(report.problems) + len(report.unsupported)}
    return t("{added} new, {changed} changed, {removed} removed, {unchanged} unchanged, {skipped} skipped.", **counts)


def show_passages(query: str, passages: list[Passage], *, explain: bool, as_json: bool) -> None:
    results = [passage.to_json() | (_positions(passage) if explain else {}) for passage in passages]
    if as_json:
        screen.show_json({"query": query, "results": results})
        return
    if passages and not any(passage.hit.is_a_match for passage in passages):
        screen.say(t("Nothing really matches. These are only the nearest passages."))
    for number, result in enumerate(results, 1):
        screen.show_result(f"[{number}] {result['score']:.2f}  {place_of(result)}")
        if explain:
            ranks = {name: rank or "-" for name, rank in result.items() if name.endswith("_rank")}
            line = t(
                "keyword {keyword_rank}, vector {vector_rank}, recall {recall_rank}, rerank {rerank_rank}", **ranks
            )
            screen.show_result(f"    {line}")
        screen.show_result(f"    {one_line(result['text'], 400)}\n")


def _positions(passage: Passage) -> Json:
    return {name: rank for name, rank in vars(passage.hit).items() if name.endswith("_rank")}


def show_evaluation(result: Evaluation) -> None:
    names = {
        "keywords": t("keywords"),
        "vectors": t("vectors"),
        "recall": t("both (recall)"),
        "reranked": t("reranked"),
    }
    rows = [(names[stage], *(f"{value:.3f}" for value in astuple(score))) for stage, score in result.stages.items()]
    screen.show_table([t("Stage"), "nDCG@10", "recall@1", "recall@5", "recall@10"], rows)
    for query in result.missed[:_MISSES_SHOWN]:
        screen.say(t("Not in the first five results: {query}", query=one_line(query, 100)), "dim")
    screen.say(
        t(
            "{passages} passages, {queries} queries, {seconds} s a query.",
            passages=result.passages,
            queries=result.queries,
            seconds=f"{result.seconds_per_query:.2f}",
        ),
        "dim",
    )
