"""A conversation at the terminal."""

import re
from collections.abc import Callable

from agent.chat_agent import ChatAgent
from agent.core.agent import Agent
from agent.core.conversation import Conversation
from agent.core.session import Session
from agent.workspace_agent import WorkspaceAgent
from console.commands.sessions import show_files
from console.running import finish_memories, run_task, while_the_user_types
from lab.report.states import state_tables
from memory.memory_manager import list_memories
from runtime.errors import PlaygroundError, UsageError
from runtime.i18n import t
from runtime.terminal import screen
from runtime.terminal.line_input import at_terminal, read_line, typed_path
from runtime.text.strings import EXIT_WORDS, as_keyword


class Chat:
    def __init__(self, agent: Agent, *, resume: bool = False) -> None:
        self._agent, self._resume, self._verbose, self._failed = agent, resume, False, False
        self._session, self._conversation = Session(agent.session), Conversation(resume=resume)
        self._commands: dict[str, tuple[str, Callable[[], None]]] = {
            "/help": (t("show these commands"), self._help),
            "/verbose": (t("show more or less of the trace"), self._toggle_verbose),
            "/reset": (t("start a new conversation"), self._reset),
            "/memory": (t("list the long-term memories"), self._list_memories),
            "/files": (t("list the workspace's files"), lambda: show_files(self._session)),
        }
        if agent.opened:
            self._commands["/state"] = (t("show the state of the world"), self._show_state)
        self._commands_with_text: dict[str, tuple[str, Callable[[str], None]]] = {
            "/upload": (t("PATH: add a file to the workspace"), self._upload),
            "/prompt": (t("TEXT: set the persona; alone, restore the default"), self._set_persona),
        }

    def run(self) -> int:
        """Returns the exit code: 1 if the input was piped and some of it failed, since nobody saw that happen."""
        screen.say(t("Type /help for the commands, and exit to leave."), "dim")
        if hasattr(self._agent, "conversation"):
            self._agent.conversation = self._conversation
            if self._resume:
                turns = self._conversation.length(self._agent.session)
                screen.say(t("Continuing the conversation. Earlier turns: {count}.", count=turns), "dim")
        else:
            screen.say(t("{agent} keeps no history: each message is a task of its own.", agent=self._agent.name))
        self._show_state()
        while_the_user_types(self._agent)
        while (message := self._next_message()) is not None:
            if message and not self._obeyed(message):
                code = run_task(self._agent, message, verbose=self._verbose)
                self._failed |= code == 1
        finish_memories()
        return int(self._failed and not at_terminal())

    def _obeyed(self, message: str) -> bool:
        """False if the message is no command. A command that fails does not end the conversation."""
        first, *text = message.split(maxsplit=1)
        word = _as_command(first)
        try:
            if word in self._commands_with_text:
                self._commands_with_text[word][1]("".join(text))
            elif word in self._commands or (not text and re.fullmatch(r"/[a-z?]+", word)):
                self._commands.get(word, ("", self._unknown))[1]()
            else:
                return False
        except (PlaygroundError, OSError) as error:
            screen.show_error(screen.file_problem(error) if isinstance(error, OSError) else error)
            self._failed = True
        return True

    def _next_message(self) -> str | None:
        try:
            message = read_line(t("You: "), remember=True)
        except EOFError:
            return None
        except KeyboardInterrupt:
            screen.say(t("Type exit to leave."), "dim")
            return ""
        return None if _as_command(message).removeprefix("/") in EXIT_WORDS else message

    def _help(self) -> None:
        for command, (meaning, _) in (self._commands | self._commands_with_text).items():
            screen.say(f"  {command:10} {meaning}")
        screen.say(f"  {'/quit':10} " + t("leave; so do exit, quit and 退出"))

    def _unknown(self) -> None:
        screen.say(t("There is no such command. These are the commands:"), "yellow")
        self._help()

    def _toggle_verbose(self) -> None:
        self._verbose = not self._verbose
        screen.say(t("Verbose trace is on.") if self._verbose else t("Verbose trace is off."))

    def _show_state(self) -> None:
        if not (opened := self._agent.opened):
            return
        if hasattr(self._agent, "conversation"):
            opened.restore(self._conversation.world(self._agent.session, opened.kind.name))
        for table in state_tables(opened.shown(), []):
            screen.show_table(table.headings, [[text for text, _ in row] for row in table.rows])

    def _list_memories(self) -> None:
        finish_memories()
        list_memories(self._agent.session)

    def _reset(self) -> None:
        finish_memories()  # from now on, only memory knows what was said
        self._conversation.restart(self._agent.session)
        screen.say(t("A new conversation has started."))

    def _upload(self, typed: str) -> None:
        if not typed:
            raise UsageError(t("Write the file's path after /upload."))
        screen.say(t("Uploaded as {path}.", path=self._session.upload_from(typed_path(typed))))
        if not isinstance(self._agent, WorkspaceAgent):
            screen.say(t("Only the workspace agent reads it: playground chat --agent workspace"), "yellow")

    def _set_persona(self, text: str) -> None:
        before = self._session.workspace.persona()
        self._session.workspace.set_persona(text)
        screen.say(t("The persona is set.") if text else t("The persona is the default again."))
        if before and before != text:
            screen.say(t("It was: {text}", text=before), "dim")
        if not isinstance(self._agent, ChatAgent):
            screen.say(t("Only the chat and workspace agents have a persona."), "yellow")


def _as_command(typed: str) -> str:
    """A Chinese input method writes 、 for the slash key."""
    return re.sub("^、", "/", as_keyword(typed))
