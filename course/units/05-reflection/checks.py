from typing import Any

from course.checking import Model, expect, expect_in, recorded


def _is_the_product(draft: str) -> str | None:
    return None if "14224601" in draft.replace(",", "") else f"A calculator disagrees with {draft.strip()[-20:]}"


def measures(code: Any) -> None:
    expect("review_length('x' * 40)", code.review_length("x" * 40), None)
    expect_in("review_length('x' * 57, 25)", code.review_length("x" * 57, 25), ["57", "25"])


def stops_when_approved(code: Any) -> None:
    model = Model("14224601")
    expect("refine(...)", tuple(code.refine(model, "4817 * 2953?", _is_the_product)), ("14224601", True))
    expect_in("messages", model.text(0), ["4817 * 2953?"])


def passes_the_critique_on(code: Any) -> None:
    model = Model(wrong := recorded("blind-spot")[0], "14224601")
    code.refine(model, "4817 * 2953?", _is_the_product)
    expect_in("requests[1]", model.text(1), ["4817 * 2953?", str(_is_the_product(wrong))])
    model = Model("The first draft.", "Good.")
    code.refine(model, "Write.", lambda draft: None if draft == "Good." else "No.")
    expect_in("requests[1]", model.text(1), ["The first draft."])


def is_honest_at_the_limit(code: Any) -> None:
    expect("refine(..., max_drafts=2)", tuple(code.refine(Model("1", "2"), "?", _is_the_product, 2)), ("2", False))


def reviews_the_last_draft(code: Any) -> None:
    outcome = code.refine(Model("1", "2", "14224601"), "?", _is_the_product, 3)
    expect("refine(..., max_drafts=3)", tuple(outcome), ("14224601", True))
