"""The process that holds a GGUF model: llama.cpp's own OpenAI-compatible server, on a free loopback port.

The runtime writes to the terminal, and takes its process with it when memory runs out, so it lives apart.
`server_process.py` starts it, and says how the two talk.
"""

import json
import os
import sys
import sysconfig
import traceback
from typing import Any

EARLIER_PROMPTS_MIB = 512  # what it has read of other conversations, so that going back to one is fast


def start(options: dict[str, Any]) -> Any:
    if sys.platform == "win32":
        os.add_dll_directory(sysconfig.get_path("data"))  # for the Visual C++ libraries
    import xllamacpp

    params = xllamacpp.CommonParams()  # by default it puts as many layers on a GPU as fit
    params.model.path = options["model"]
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [options["key"]], False
    params.n_ctx, params.n_parallel = options["context_tokens"], 1
    params.n_batch = 64  # a request that was given up is noticed only between batches
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]
    params.cache_ram_mib, params.slot_save_path = EARLIER_PROMPTS_MIB, options["saved_prompts"] + os.sep
    params.chat_template = options["chat_template"]
    # The weights are rearranged for the processor as they load, so a mapped file would be a second copy in memory.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.verbosity = 1  # errors only
    return xllamacpp.Server(params)


if __name__ == "__main__":
    given, to_parent = json.loads(sys.stdin.readline()), os.dup(1)
    os.dup2(2, 1)  # whatever the runtime prints belongs in the log
    try:
        server = start(given)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would wait for the runtime's threads, perhaps for good
    os.write(to_parent, f"{server.listening_address}\n".encode())
    sys.stdin.read()
    os._exit(0)
