"""A conversation at the terminal."""

import re
from collections.abc import Callable

from agent.core.agent import Agent
from agent.core.conversation import Conversation
from console.running import finish_memories, run_task
from memory.memory_manager import list_memories
from runtime import terminal
from runtime.i18n import t
from runtime.line_input import EXIT_WORDS, read_line


class Chat:
    def __init__(self, agent: Agent, *, resume: bool = False) -> None:
        self._agent, self._resume, self._verbose = agent, resume, False
        self._conversation = Conversation(resume=resume)
        self._commands: dict[str, tuple[str, Callable[[], None]]] = {
            "/help": (t("show these commands"), self._help),
            "/verbose": (t("show more or less of the trace"), self._toggle_verbose),
            "/reset": (t("start a new conversation"), self._reset),
            "/memory": (t("list the long-term memories"), self._list_memories),
        }

    def run(self) -> None:
        terminal.say(t("Type /help for the commands, and exit to leave."), "dim")
        if hasattr(self._agent, "conversation"):
            self._agent.conversation = self._conversation
            if self._resume:
                turns = self._conversation.length(self._agent.session)
                terminal.say(t("Continuing the conversation. Earlier turns: {count}.", count=turns), "dim")
        else:
            terminal.say(t("{agent} keeps no history: each message is a task of its own.", agent=self._agent.name))
        while (message := self._next_message()) is not None:
            if re.fullmatch(r"/[a-zA-Z?]+", message):
                self._commands.get(message.lower(), ("", self._unknown))[1]()
            elif message:
                run_task(self._agent, message, verbose=self._verbose)
        finish_memories()

    def _next_message(self) -> str | None:
        try:
            message = read_line(t("You: "), remember=True)
        except EOFError:
            return None
        except KeyboardInterrupt:
            terminal.say(t("Type exit to leave."), "dim")
            return ""
        return None if message.lower().removeprefix("/") in EXIT_WORDS else message

    def _help(self) -> None:
        for command, (meaning, _) in self._commands.items():
            terminal.say(f"  {command:10} {meaning}")
        terminal.say(f"  {'/quit':10} " + t("leave; so do exit, quit and 退出"))

    def _unknown(self) -> None:
        terminal.say(t("There is no such command. These are the commands:"), "yellow")
        self._help()

    def _toggle_verbose(self) -> None:
        self._verbose = not self._verbose
        terminal.say(t("Verbose trace is on.") if self._verbose else t("Verbose trace is off."))

    def _list_memories(self) -> None:
        finish_memories()
        list_memories(self._agent.session)

    def _reset(self) -> None:
        finish_memories()  # from now on, only memory knows what was said
        self._conversation.restart(self._agent.session)
        terminal.say(t("A new conversation has started."))
