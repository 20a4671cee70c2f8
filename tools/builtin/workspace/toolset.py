"""The workspace agent's tools, put together."""

from llm.llm_client import LLMClient
from tools.builtin.workspace.files import FileTools
from tools.builtin.workspace.pictures import Painter
from tools.builtin.workspace.python import PythonTool
from tools.tool import FunctionTool, Tool

SECONDS = 600  # a call may have to wait for its turn, or for a model. The sandbox has a much shorter limit of its own


def workspace_tools(llm: LLMClient, model: str | None = None) -> list[Tool]:
    files = FileTools(llm, model)
    tools: list[Tool] = [
        FunctionTool(files.list_files, example={}),
        FunctionTool(files.read_file),
        FunctionTool(files.write_file),
        FunctionTool(files.edit_file),
        PythonTool(llm),
    ]
    if llm.settings.image_model:
        tools.append(FunctionTool(Painter(llm).generate_image))
    for tool in tools:
        tool.timeout = SECONDS
    return tools
