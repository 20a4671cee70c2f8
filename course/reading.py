"""A reading as HTML, with its programs in colour and the source files that it links to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from course.catalog import TO_TRY
from lab.projects.importing import OUR_ROOT
from lab.report.markup.code import code_block

_TO_THE_ROOT = "../../../"  # so that the link also works where the repository is shown


@dataclass
class Reading:
    """On the served page, `editor` stands in for the program to try."""

    editor: Callable[[str], Markup] | None = None
    sources: dict[str, Markup] = field(default_factory=dict)  # those that have been linked to so far

    def __call__(self, markdown: str) -> Markup:
        def fence(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
            info, code = tokens[index].info, tokens[index].content
            return self.editor(code) if self.editor and info.endswith(TO_TRY) else code_block(code, info.split(" ")[0])

        def link(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
            if not (address := str(tokens[index].attrs["href"])).startswith(_TO_THE_ROOT):
                return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'
            name = address.removeprefix(_TO_THE_ROOT)
            self.sources[name] = code_block((OUR_ROOT / name).read_text("utf-8"), "python")
            return f'<a href="#source-{list(self.sources).index(name) + 1}">'

        parser = MarkdownIt("commonmark", {"html": False}).enable("table")
        parser.add_render_rule("fence", fence)
        parser.add_render_rule("link_open", link)
        return Markup(parser.render(markdown).replace("<table>", '<table tabindex="0">'))  # so that keys can scroll it
