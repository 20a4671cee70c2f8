"""What one account may spend, and on which models. It is read anew for each call, so a change counts at once."""

import math

from course.classroom.accounts import Spending, accounts, classroom, owners_database
from llm.calling.spending import Amount, Purse
from llm.llm_client import LLMClient, get_llm_client
from llm.profiles import client_and_model, profile_names
from runtime.errors import OverBudget
from runtime.i18n import t

ROLES = (
    "llm",
    "react_agent",
    "planner",
    "executor",
    "reflection_executor",
    "reflection_reviewer",
    "chat_agent",
    "memory",
)


def allowed_models() -> list[str]:
    """The configured ones, and those that the teacher has added. Profiles are allowed only by name."""
    return list(dict.fromkeys(filter(None, [*map(get_llm_client().model_for, ROLES), *classroom().models])))


def cannot_count_money() -> bool:
    profiles = [client_and_model(name)[0] for name in classroom().models if name.lower() in profile_names()]
    return any(map(_has_no_prices, [get_llm_client(), *profiles]))


def _has_no_prices(llm: LLMClient) -> bool:
    return llm.provider.name != "local" and not llm.prices


def left_of(spending: Spending) -> Amount:
    most = (math.inf if limit is None else limit for limit in (spending.max_tokens, spending.max_cost))
    return Amount(
        *(max(0, round(limit - spent, 10)) for limit, spent in zip(most, (spending.tokens, spending.cost), strict=True))
    )


class Allowance(Purse):
    at_once = 4  # so one person's evaluation leaves the provider, or the embedded model, to the others too

    def __init__(self, account_id: str) -> None:
        super().__init__(Amount())
        self._id = account_id

    def left(self) -> Amount:
        own, shared = self._own(), left_of(classroom())
        cost = min(own.cost, shared.cost)
        return Amount(min(own.tokens, shared.tokens), 0 if cost < math.inf and cannot_count_money() else cost)

    def add(self, spent: Amount) -> None:
        with owners_database().write() as db:
            more = "SET tokens = tokens + ?, cost = cost + ?"
            db.execute(f"UPDATE people {more} WHERE id = ?", (spent.tokens, spent.cost, self._id))
            db.execute(f"UPDATE classroom {more}", (spent.tokens, spent.cost))

    def allows(self, model: str) -> bool:
        return model in allowed_models()

    def used_up(self) -> OverBudget:
        if not all(vars(self._own()).values()):
            return OverBudget(t("Your budget is used up. Your teacher can raise it."))
        if not all(vars(left_of(classroom())).values()):
            return OverBudget(t("The budget of the class is used up. Your teacher can raise it."))
        return OverBudget(t("The budget is in money, but the server has no prices. Your teacher can set them."))

    def _own(self) -> Amount:
        """Nothing, once the account has been removed."""
        return next(map(left_of, accounts("id = ?", self._id)), Amount())
