from typing import Any

from course.checking import expect, expect_that

_ORDER = {"customer": "Ann Lee", "price": 35, "status": "delivered", "days_since_delivery": 5, "final_sale": False}


def _refuses(code: Any, order: dict[str, object], name: str = "Ann Lee") -> None:
    reason = code.why_not(dict(order), name)
    expect_that(f"why_not({order}, {name!r})", reason, isinstance(reason, str) and reason, "'...'")


def _refund(code: Any, order: dict[str, object], *, approves: bool, refused: bool) -> tuple[str, list[object]]:
    """Also gives the order's status at each question."""
    asked: list[object] = []

    def approve(shown: dict[str, object]) -> bool:
        asked.append(shown["status"])
        return approves

    said = code.refund(order, "Ann Lee", approve)
    fits = isinstance(said, str) and said.startswith("Refused") == refused
    expect_that("refund(...)", said, fits, "'Refused...'" if refused else "'Refunded...'")
    return said, asked


def allows_a_refund(code: Any) -> None:
    for order in (_ORDER, _ORDER | {"days_since_delivery": 30}):
        expect(f"why_not({order}, 'Ann Lee')", code.why_not(dict(order), "Ann Lee"), None)


def checks_the_name(code: Any) -> None:
    for name in ("Ben Cole", "Ann", ""):
        _refuses(code, _ORDER, name)


def checks_the_status(code: Any) -> None:
    _refuses(code, {"customer": "Ann Lee", "price": 35, "status": "paid"})
    _refuses(code, _ORDER | {"status": "refunded"})


def checks_the_terms(code: Any) -> None:
    _refuses(code, _ORDER | {"days_since_delivery": 31})
    _refuses(code, _ORDER | {"final_sale": True})


def changes_the_state(code: Any) -> None:
    _, asked = _refund(code, order := dict(_ORDER), approves=True, refused=False)
    expect("order", order, _ORDER | {"status": "refunded", "paid_back": 35})
    expect("approve.calls", len(asked), 1)


def takes_no_for_an_answer(code: Any) -> None:
    _, asked = _refund(code, order := dict(_ORDER), approves=False, refused=True)
    expect("(order, status when asked)", (order, asked), (_ORDER, ["delivered"]))


def asks_only_when_allowed(code: Any) -> None:
    late = _ORDER | {"days_since_delivery": 45}
    said, asked = _refund(code, order := dict(late), approves=True, refused=True)
    expect("(order, approve.calls)", (order, len(asked)), (late, 0))
    expect_that("refund(...)", said, (reason := code.why_not(late, "Ann Lee")) in said, repr(f"Refused: {reason}"))


def counts_reliable_tasks(code: Any) -> None:
    for results, share in (([[True, True], [True, False], [False, True], [False, False]], 0.25), ([[True]] * 3, 1)):
        expect(f"pass_k({results})", code.pass_k(results), share)
