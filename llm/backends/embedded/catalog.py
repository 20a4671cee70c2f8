"""The models that LLM_MODEL can name in one word."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownModel:
    name: str
    source: str  # on the hub, as owner/repository:quantisation
    gigabytes: float
    tested: bool = False


DEFAULT = KnownModel("smollm3-3b", "ggml-org/SmolLM3-3B-GGUF:Q4_K_M", 1.9, tested=True)
EVERYDAY_SCORE = 67, 80  # the default's right answers on `everyday-test`, and that set's turns
KNOWN_MODELS = (
    DEFAULT,
    KnownModel("qwen3-4b", "Qwen/Qwen3-4B-GGUF:Q4_K_M", 2.5),
    KnownModel("qwen3-1.7b", "Qwen/Qwen3-1.7B-GGUF:Q8_0", 1.8),
    KnownModel("qwen3-8b", "Qwen/Qwen3-8B-GGUF:Q4_K_M", 5.0),
)


def source_of(name: str) -> str:
    return next((model.source for model in KNOWN_MODELS if model.name == name.lower()), name)
