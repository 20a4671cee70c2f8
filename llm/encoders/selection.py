"""Which embedder and reranker the settings ask for."""

from llm.encoders import Embedder, Reranker
from runtime.settings import Settings, Shared, get_settings


def make_embedder(settings: Settings) -> Embedder:
    if settings.embedding_base_url:
        from llm.encoders.remote import RemoteEmbedder

        return RemoteEmbedder(settings, settings.embedding_base_url)

    from llm.encoders.local import LocalEmbedder

    return LocalEmbedder(settings)


def make_reranker(settings: Settings) -> Reranker | None:
    if (settings.rag_rerank_model or "").lower() == "none":
        return None
    if settings.rag_rerank_base_url:
        from llm.encoders.remote import RemoteReranker

        return RemoteReranker(settings, settings.rag_rerank_base_url)

    from llm.encoders.local import LocalReranker

    return LocalReranker(settings)


get_embedder = Shared(lambda settings: make_embedder(settings or get_settings()))
get_reranker = Shared(lambda settings: make_reranker(settings or get_settings()))
