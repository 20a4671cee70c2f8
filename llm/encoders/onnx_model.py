"""An encoder on onnxruntime: fetched and converted once, then loaded on first use."""

import json
import logging
import os
import shutil
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from llm import hub
from runtime import status
from runtime.errors import ModelError, describe
from runtime.events import Json
from runtime.i18n import t
from runtime.settings import Settings

_GRAPH_FILES = ("onnx/model.onnx", "model.onnx")
_DESCRIPTION_FILES = ("config.json", "tokenizer.json", "sentence_bert_config.json", "1_Pooling/config.json")
_RETRY_SECONDS = 300  # search works without a model, so a failed download is not waited for on every turn
_LONGEST_WINDOW = 512  # longer ones are slow on a CPU, and blur what a passage is about


class OnnxModel:
    def __init__(self, settings: Settings, name: str) -> None:
        self._settings, self.name = settings, name
        self.folder = hub.prepared_folder(settings, name, "onnx-1")
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        self._failure: tuple[ModelError, float] | None = None

    def description(self, file: str) -> Json:
        self._load()
        return dict(json.loads((self.folder / file).read_bytes())) if (self.folder / file).exists() else {}

    @cached_property
    def max_tokens(self) -> int:
        """What it was trained on, special tokens included."""
        positions = self.description("config.json").get("max_position_embeddings", _LONGEST_WINDOW)
        trained = self.description("sentence_bert_config.json").get("max_seq_length") or positions
        return int(min(trained, positions, _LONGEST_WINDOW))

    def count(self, text: str) -> int:
        return len(self._load()[0].encode(text, add_special_tokens=False, truncation=None, padding=None).ids)

    def run(self, text: str | Sequence[str]) -> Any:
        """The first output for one text, or for one pair of texts."""
        from tokenizers import Truncation

        tokenizer, session = self._load()
        encoded = tokenizer.encode(text, truncation=Truncation(self.max_tokens), padding=None)
        known = {"input_ids": encoded.ids, "token_type_ids": encoded.type_ids, "attention_mask": encoded.attention_mask}
        inputs = {entry.name: np.array([known[entry.name]], np.int64) for entry in session.get_inputs()}
        return session.run(None, inputs)[0][0]

    def _load(self) -> tuple[Any, Any]:
        with self._loading:
            if self._failure and time.monotonic() < self._failure[1]:
                raise self._failure[0]
            try:
                self._loaded = self._loaded or self._open()
            except ModelError as error:
                self._failure = error, time.monotonic() + _RETRY_SECONDS
                raise
            except Exception as error:  # onnxruntime, onnx and tokenizers share no base class
                raise ModelError(
                    t(
                        "Cannot load {model} ({reason}). Choose another model, or delete {folder} if it is damaged.",
                        model=self.name,
                        reason=describe(error),
                        folder=self.folder,
                    )
                ) from None
        return self._loaded

    def _open(self) -> tuple[Any, Any]:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library is imported
        if not self.folder.is_dir():
            self._prepare()

        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the chat model needs the cores next
        session = onnxruntime.InferenceSession(self.folder / "model.onnx", options, ["CPUExecutionProvider"])
        return Tokenizer.from_file(self.folder / "tokenizer.json").compile(), session

    def _prepare(self) -> None:
        download = hub.plan_download(self._settings, self.name, _encoder_files)
        graph = next((file for file in _GRAPH_FILES if file in download.sizes), None)
        if "tokenizer.json" not in download.sizes or not (graph or "model.safetensors" in download.sizes):
            raise _unsupported(self.name)
        with hub.building(self.folder) as scratch:
            if scratch is None:
                return
            source = hub.fetch(self._settings, download)
            for file in download.sizes.keys() - {"model.safetensors"}:
                target = scratch / file.removeprefix("onnx/")
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(source / file, target)
            if graph is None:
                self._convert(source, scratch)

    def _convert(self, source: Path, scratch: Path) -> None:
        from onnxruntime.quantization import quantize_dynamic

        from llm.encoders.bert_graph import write_graph

        config = json.loads((source / "config.json").read_bytes())
        if config.get("model_type") != "bert" or config.get("hidden_act", "gelu") != "gelu":
            raise _unsupported(self.name)
        with status.progress(t("Quantising {model}, this once", model=self.name), None):
            write_graph(source / "model.safetensors", config, full := scratch / "full.onnx")
            logging.disable(logging.WARNING)  # it advises a step that is meant for exported graphs
            try:
                # Seven-bit weights cannot overflow on processors that lack the newer integer instructions.
                quantize_dynamic(full, scratch / "model.onnx", per_channel=True, reduce_range=True)
            finally:
                logging.disable(logging.NOTSET)
            full.unlink()


def _encoder_files(files: list[str]) -> list[str]:
    graph = next((file for file in _GRAPH_FILES if file in files), None)
    weights = (graph, f"{graph}_data") if graph else ("model.safetensors",)
    return [file for file in (*_DESCRIPTION_FILES, *weights) if file in files]


def _unsupported(name: str) -> ModelError:
    return ModelError(
        t("{model} cannot run here: it needs tokenizer.json, and model.onnx or BERT safetensors.", model=name)
    )
