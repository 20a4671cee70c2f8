"""What every layer stands on: the settings, the events, the context of a run, and errors.

Nothing here knows about models, tools or agents.
"""

import os
import sys

if sys.platform == "win32":
    import sysconfig

    # msvc-runtime puts the Visual C++ libraries there. llama.cpp, onnxruntime and Chroma need them.
    os.add_dll_directory(sysconfig.get_path("data"))
