"""A world. Its public methods are the agent's tools, and its attributes are the state that a scenario checks."""

from pathlib import Path

from runtime.errors import ToolError
from tools.tool import effects
from tools.world import World


class Library(World):
    policy = Path(__file__).parent / "prompts" / "library_policy.md"

    def __init__(self) -> None:
        self.loans = {
            "L1": {"book": "Sea Birds", "days_left": 2, "is_reserved": False},
            "L2": {"book": "Bread at Home", "days_left": 5, "is_reserved": True},
        }

    def get_loan(self, loan_id: str) -> dict[str, object]:
        """Look up a loan. Do this before you renew it."""
        if loan_id not in self.loans:
            raise ToolError(f"There is no loan {loan_id}. Ask the reader for its number.")
        return self.loans[loan_id]

    @effects(changes=True)  # so each call needs the user's approval
    def renew_loan(self, loan_id: str) -> str:
        """Renew a loan for 21 days."""
        self.get_loan(loan_id)["days_left"] = 21
        return f"Loan {loan_id} now has 21 days left."
