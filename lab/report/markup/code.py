"""Code in colours. The classes are those of Pygments, and runs.css gives them the page's own colours."""

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from runtime.i18n import t
from runtime.secrets import safe

LONGEST_COLOURED = 30_000  # characters
# Some other lexers take minutes on a hostile text.
_LANGUAGES = ("python", "py", "json", "sh", "bash", "sql", "js", "javascript", "toml", "css", "go", "rust")


def coloured(code: str, language: str) -> Markup:
    """No element spans two lines."""
    if language.lower() not in _LANGUAGES or len(code) > LONGEST_COLOURED:
        return escape(code)
    lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    return Markup(highlight(code, lexer, HtmlFormatter(nowrap=True)))


def code_block(code: str, language: str = "") -> Markup:
    """Only the served page shows the button, since an exported one has no script."""
    button = Markup('<button type="button" class="copy">{}</button>').format(t("Copy"))
    block = Markup('<div class="code-block">{}<pre tabindex="0"><code>{}</code></pre></div>')
    return block.format(button, coloured(safe(code), language))
