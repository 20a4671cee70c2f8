"""The models that the page may ask for."""

from course.classroom.allowance import allowed_models
from llm.backends.embedded.catalog import KNOWN_MODELS
from llm.llm_client import get_llm_client
from llm.profiles import profile_names
from runtime.errors import UsageError
from runtime.i18n import t
from runtime.sources.person import person


def suggested_models() -> list[str]:
    if person.get():
        return allowed_models()
    llm = get_llm_client()
    embedded = [
        one.name for one in KNOWN_MODELS if llm.provider.name == "local" and llm.backend.is_on_this_computer(one.name)
    ]
    return list(dict.fromkeys(filter(None, [llm.model_for("llm"), *embedded, *profile_names()])))


def checked_model(name: str) -> str:
    """To the embedded provider a name may be a path or a download, and a visitor must not choose those."""
    is_limited = person.get() or get_llm_client().provider.name == "local"
    if (name := name.strip()) and is_limited and name not in suggested_models():
        known = ", ".join(suggested_models())
        raise UsageError(t("This server has no model called {name}. Choose from: {known}.", name=name, known=known))
    return name
