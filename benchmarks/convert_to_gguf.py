"""Turn a SmolLM2 or SmolLM3 model from safetensors into a GGUF file, for a computer that cannot download one.

    python -m benchmarks.convert_to_gguf HuggingFaceTB/SmolLM3-3B SmolLM3-f16.gguf
    llama-quantize SmolLM3-f16.gguf SmolLM3-Q4_K_M.gguf Q4_K_M

The file has 16-bit weights. `llama-quantize` comes with llama.cpp.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 type of the weights)
import numpy as np
from safetensors import safe_open

from llm import hub
from runtime.settings import get_settings

# By `model_type`: the architecture, and llama.cpp's name for the way that its tokenizer splits text.
_FAMILIES = {"smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"), "llama": (gguf.MODEL_ARCH.LLAMA, "smollm")}


def chat_model_files(files: list[str]) -> list[str]:
    return [file for file in files if "/" not in file and file.endswith((".json", ".safetensors", ".jinja"))]


def convert(model: str, target: Path, kind: gguf.GGMLQuantizationType = gguf.GGMLQuantizationType.F16) -> None:
    settings = get_settings()
    source = hub.fetch(settings, hub.plan_download(settings, model, chat_model_files))
    config = _json(source / "config.json")
    architecture, splitting = _FAMILIES[config["model_type"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture], use_temp_file=True)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{kind.name}"])
    _add_sizes(writer, config)
    _add_tokenizer(writer, source, splitting)
    _add_weights(writer, source, config, gguf.get_tensor_name_map(architecture, config["num_hidden_layers"]), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, splitting: str) -> None:
    tokenizer = _json(source / "tokenizer.json")
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list([tokens[number][0] for number in range(len(tokens))])
    writer.add_token_types([tokens[number][1] for number in range(len(tokens))])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)  # the chat template too


def _add_weights(
    writer: gguf.GGUFWriter,
    source: Path,
    config: dict[str, Any],
    names: gguf.TensorNameMap,
    kind: gguf.GGMLQuantizationType,
) -> None:
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for shard in sorted(source.glob("*.safetensors")):
        with safe_open(shard, framework="numpy") as weights:
            for name in weights.keys():  # noqa: SIM118  (it is not a dictionary)
                tensor = weights.get_tensor(name)
                if count := heads.get(name.split(".")[-2]):
                    # The two libraries pair the rows of a head differently when they rotate them.
                    tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
                stored_as = kind if tensor.ndim > 1 else gguf.GGMLQuantizationType.F32
                data = gguf.quants.quantize(tensor.astype(np.float32), stored_as)
                writer.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), data, raw_dtype=stored_as)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
