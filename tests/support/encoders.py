"""Stand-ins for `/embeddings` and `/rerank`."""

import re
import zlib

import numpy as np

from tests.support.loopback import Loopback
from tests.support.model import refuse

SAME_MEANING = {"automobile": "car", "physician": "doctor"}  # what only a vector can find


def vector(text, model="stand-in", size=48):
    words = [SAME_MEANING.get(word, word) for word in re.findall(r"[a-z0-9]+|\w", text.lower())] or [""]
    seeds = (zlib.crc32(f"{model} {word}".encode()) for word in words)
    return sum(np.random.default_rng(seed).standard_normal(size) for seed in seeds).tolist()


class Encoders(Loopback):
    """`refusal` may turn a request away. The reranker likes the word "best", and sorts its results."""

    def __init__(self):
        super().__init__(self._reply)
        self.refusal, self.size = lambda body: None, 48

    @property
    def embedded(self):
        return [text for seen in self.seen if seen.path.endswith("embeddings") for text in seen.body["input"]]

    def _reply(self, seen):
        if refused := self.refusal(seen.body):
            return refused
        if seen.path == "/v1/rerank":
            scores = [text.count("best") - 3.0 for text in seen.body["documents"]]
            results = [{"index": index, "relevance_score": score} for index, score in enumerate(scores)]
            return {"results": sorted(results, key=lambda result: -result["relevance_score"])}
        if seen.body["encoding_format"] != "float" or not all(seen.body["input"]):
            return refuse(400, "bad input")
        vectors = [vector(text, seen.body["model"], self.size) for text in seen.body["input"]]
        return {"data": [{"index": index, "embedding": made} for index, made in enumerate(vectors)][::-1]}
