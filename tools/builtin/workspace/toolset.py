"""The workspace agent's tools, put together."""

from runtime.settings import Settings
from tools.builtin.workspace import files
from tools.builtin.workspace.pictures import generate_image
from tools.builtin.workspace.python import PythonTool
from tools.tool import FunctionTool, Tool

SECONDS = 600  # a call may have to wait for its turn, or for a model. The sandbox has a much shorter limit of its own


def workspace_tools(settings: Settings) -> list[Tool]:
    tools: list[Tool] = [
        FunctionTool(files.list_files, example={}),
        FunctionTool(files.read_file),
        FunctionTool(files.write_file),
        FunctionTool(files.edit_file),
        PythonTool(),
    ]
    for tool in tools:
        tool.reads_private = tool.name != "write_file"
    if settings.image_model:
        tools.append(FunctionTool(generate_image))
        tools[-1].sends = bool(settings.image_base_url)  # otherwise it is the model's provider, which sees everything
    for tool in tools:
        tool.timeout = SECONDS
    return tools
