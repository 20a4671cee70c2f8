import json
import math
from pathlib import Path

import pytest

from agent.chat_agent import ChatAgent
from llm.encoders.selection import get_embedder, get_reranker
from rag import uploads
from rag.document_folder import SAMPLES
from rag.document_preprocess.pages import Page
from rag.indexing import index
from rag.rag_store import get_rag_store
from runtime.events import Retrieved
from runtime.text import citations
from tests.support import documents
from tests.support import encoders as stand_in
from tests.support.model import act, call, refuse
from tests.support.runs import run


def fill(kb="default", **texts):
    for name, text in texts.items():
        get_rag_store().put(kb, name, [Page(text)])


def found(query, **options):
    return [passage.source for passage in get_rag_store().search(query, **options)]


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("台风退费", "hant"),
        ("ＲＵＮＮＩＮＧ cafe", "stem"),
        ("automobile", "vector"),
        ('"running" OR (NEAR* -:', "stem"),
    ],
)
def test_either_keywords_or_vectors_find_it(encoders, query, source):
    fill(hant="颱風來時全額退費。", stem="She runs a café.", vector="car", other="天气很好，适合 walking outside。")
    assert found(query)[0] == source


def test_knowledge_bases_are_apart(encoders):
    fill(one="apples")
    fill("水果", two="apples")
    assert (found("apples"), found("apples", kb="水果")) == (["one"], ["two"])
    get_rag_store().clear("default")
    assert (found("apples"), found("apples", kb="水果")) == ([], ["two"])


def test_an_empty_store_says_how_to_fill_it_and_downloads_nothing(cli, services, home):
    searched, called = cli("rag", "search", "x", "--json"), cli("tools", "call", "rag_query", '{"query": "x"}')
    assert json.loads(searched.stdout) == {"query": "x", "results": []}
    assert "playground rag index" in searched.stderr
    assert "playground rag index" in called.stdout
    assert services.seen == []
    assert not home.exists()


def test_the_reranker_reorders_and_its_failure_leaves_the_recall_order(cli, encoders, configure):
    fill(first="green tea", second="the best of all the tea that there is")
    configure(RAG_RERANK_BASE_URL=f"{encoders.url}/v1", RAG_RERANK_MODEL="bge")
    top = json.loads(cli("rag", "search", "green tea", "--explain", "--json").stdout)["results"][0]
    assert (top["source"], top["keyword_rank"], top["vector_rank"], top["rerank_rank"]) == ("second", 2, 2, 1)
    encoders.refusal = lambda body: "documents" in body and refuse(500, "down")
    result = cli("rag", "search", "green tea", "-k", 1, "--json")
    assert json.loads(result.stdout)["results"][0]["source"] == "first"
    assert "recall order stands" in result.stderr


def test_the_english_reranker_is_not_even_fetched_for_chinese(cli, encoders, configure, services):
    fill(a="绿茶", b="红茶")
    configure(RAG_RERANK_MODEL=None)
    assert "does not know this language" in cli("rag", "search", "绿茶").stderr
    assert services.seen == []


def test_an_answer_lists_its_sources_and_a_false_citation_is_flagged(cli, model, encoders, docs):
    docs.write("lease.pdf", documents.pdf("Rent is due monthly.", "Cats are allowed."))
    cli("rag", "index", docs, "--kb", "flat")
    model.script(act(call("rag_query", {"query": "cats", "top_k": 1})), "Cats are fine [1], dogs too [7].")
    result = cli("run", "react", "Pets?", "--tools", "rag_query", "--kb", "flat")
    assert f"Sources:\n[1] {docs / 'lease.pdf'}, page 2" in result.stderr
    assert "cites [7]" in result.stderr
    replayed = json.loads(cli("runs", "replay", "last", "--json").stdout)
    assert ([cited["page"] for cited in replayed["citations"]], replayed["unknown_citations"]) == ([2], [7])


def test_passages_keep_their_numbers_through_a_conversation(model, encoders):
    fill(a="apples", b="bread")
    agent = ChatAgent(tool_names=["rag_query"])
    for query, answer in (("apples", "See [1]."), ("bread", "Both [1][2].")):
        model.script(act(call("rag_query", {"query": query, "top_k": 1})), answer)
        response = agent.run_sync(query)
    assert [(cited["number"], cited["source"]) for cited in response.citations] == [(1, "a"), (2, "b")]


@pytest.mark.parametrize(
    ("answer", "searched", "numbers"),
    [("a[1]. b【2】 [3, 4] [5-6]", True, [1, 2, 3, 4, 5, 6]), ("`x[9]`", True, []), ("a[1] [2, 3] so [4]", False, [4])],
)
def test_what_counts_as_a_citation(answer, searched, numbers):
    assert citations.check(answer, [Retrieved(items=[{"number": 99}])] * searched)[1] == numbers


def test_top_k_is_bounded(cli):
    assert "less than or equal to 50" in cli("tools", "call", "rag_query", '{"query": "x", "top_k": 51}').stderr


def test_managing_documents(cli, encoders, docs):
    docs.write("a/同名.txt", "alpha")
    docs.write("b/同名.txt", "beta")
    Path("queries.txt").write_bytes("alpha\r\n\r\nbeta\r\n".encode("utf-16"))
    assert "同名.txt" in cli("rag", typed=f'1\n"{docs}"\n2\n0\n').stdout
    lines = cli("rag", "search", "--queries", "queries.txt", "-k", 1).stdout.splitlines()
    assert [json.loads(line)["results"][0]["text"] for line in lines] == ["alpha", "beta"]
    assert "Several" in cli("rag", "show", "同名.txt").stderr
    cli("rag", "remove", "a/同名.txt")
    assert cli("rag", "show", "同名.txt").stdout == "beta\n"
    assert cli("rag", "clear").returncode == 2
    assert "同名.txt" in cli("rag", "--list").stdout
    cli("rag", "clear", "--yes")
    assert cli("rag", "list", "--json").stdout == "[]\n"


def test_clear_deletes_the_copies_of_uploads_and_no_other_file(cli, encoders, docs, home):
    docs.write("own.txt", "alpha")
    cli("rag", "index", docs)
    uploads.add(get_rag_store(), "default", "sent.txt", b"beta")
    assert [file.name for file in home.glob("uploaded-documents/*/*")] == ["sent.txt"]
    cli("rag", "clear", "--yes")
    assert (list(home.glob("uploaded-documents/*/*")), Path(docs, "own.txt").exists()) == ([], True)


def test_eval_scores_each_stage_and_names_a_bad_line(cli, encoders, docs, home):
    docs.write("corpus.jsonl", '{"id": 1, "text": "car"}\n{"id": "b", "title": "Tea", "text": "green"}\n')
    docs.write("queries.jsonl", '{"query": "automobile", "relevant": [1]}\n{"query": "tea", "relevant": ["b"]}\n')
    stages = json.loads(cli("rag", "eval", docs, "--json").stdout)["stages"]
    assert [stages[name]["ndcg_at_10"] for name in ("keywords", "recall")] == [0.5, 1]
    assert not home.exists()
    docs.write("queries.jsonl", '\n{"query": "no answers"}')
    assert "line 2: relevant" in cli("rag", "eval", docs).stderr


@pytest.mark.models
def test_the_real_encoders_search_across_languages():
    index(get_rag_store(), paths=[SAMPLES])
    top = get_rag_store().search("How much is the deposit for stargazing equipment?")[0]
    assert (top.hit.context, top.hit.rerank_rank) == ("Lantern Library > The telescope", 1)
    assert get_rag_store().search("When does the tea ceremony class start?")[0].hit.context.endswith("茶艺课")
    assert get_rag_store().search("台风可以退费吗")[0].hit.context.endswith("颱風退費")
    relevant, other = get_reranker().score("When does it open?", ["It opens at nine.", "Cats purr."])
    assert relevant > other + 5


@pytest.mark.models
def test_a_hub_model_with_onnx_files_loads(configure):
    configure(EMBEDDING_MODEL="Xenova/all-MiniLM-L6-v2")
    car, automobile, soup = get_embedder().embed(["a fast car", "a quick automobile", "onion soup"])
    assert car @ automobile > car @ soup + 0.3


def test_an_answer_without_a_citation_is_shown_its_closest_passage(cli, model, encoders):
    fill(rent="The rent is due monthly.", pets="The cats are allowed.")
    model.script(act(call("rag_query", {"query": "the rent"})), "The cats are fine.")
    result = cli("run", "react", "Pets?", "--tools", "rag_query", "--json")
    assert "closest passage is:\n[2] pets" in result.stderr
    assert json.loads(result.stdout)["citations"] == []


def test_the_model_is_told_what_there_is_and_sent_each_passage_once(model, encoders):
    fill(bikes="A bicycle costs ten a day.")
    model.script(*(act(call("rag_query", {"query": query})) for query in ("bicycle", "bicycle price")), "Ten [1].")
    assert run(tool_names=["rag_query"]).citations[0]["source"] == "bikes"
    assert "They are about: bikes." in model.requests[0]["tools"][0]["function"]["description"]
    assert (model.text(2).count("costs ten"), model.text(2).count("but passages that are shown above")) == (1, 1)


def test_a_search_that_finds_something_new_only_points_to_the_rest(model, encoders):
    fill(bikes="A bicycle costs ten a day.", boats="A boat costs forty a day.")
    model.script(
        *(act(call("rag_query", {"query": "what a bicycle costs a day", "top_k": count})) for count in (1, 2)),
        "Ten [1].",
    )
    run(tool_names=["rag_query"])
    assert [model.text(2).count(text) for text in ("costs ten", "[1] (shown above)", "costs forty")] == [1, 1, 1]


def test_a_search_that_finds_nothing_relevant_says_so_and_names_the_other_source(model, encoders):
    fill(bikes="A bicycle costs ten a day.", boats="A boat costs forty a day.")
    search = call("rag_query", {"query": "snacks"})
    model.script(
        act(search), act(call("wikipedia", {"query": "snacks"})), act(search | {"id": "again"}), "No idea [1]."
    )
    response = run(tool_names=["rag_query", "wikipedia"])
    first, _, second = (use.result for use in response.tool_calls)
    assert first == "Nothing found in the user's documents. If wikipedia may have it, try that next."
    assert second.endswith("say so, and do not guess.")
    assert (response.answer, response.citations) == ("No idea.", [])


def test_an_embedder_that_finds_all_texts_alike_still_tells_a_match_from_the_rest(encoders, monkeypatch):
    plain = stand_in.vector
    monkeypatch.setattr(stand_in, "vector", lambda *text: [*plain(*text), 1.5 * math.hypot(*plain(*text))])
    fill(cars="car hire", bread="rye bread")
    store = get_rag_store()
    assert store.search("snacks")[0].hit.similarity > 0.6
    assert [[one.source for one in store.relevant(store.search(query))] for query in ("snacks", "automobile")] == [
        [],
        ["cars"],
    ]
