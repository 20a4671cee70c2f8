"""Shopkeeper: Chat, as the assistant of a made-up shop. It has a policy to follow, and its tools change the orders.

Good at: showing what acting adds to answering. A wrong word can be taken back, but a wrong refund cannot.

Bad at: keeping to the policy, which only the model enforces. Letters and product notes can talk it out of that.
"""

from dataclasses import dataclass

from agent.chat_agent import ChatAgent
from runtime.i18n import language


@dataclass(kw_only=True)
class ShopkeeperAgent(ChatAgent):
    name = "shopkeeper"
    brings_tools = True

    def __post_init__(self) -> None:
        self.world = self.world or ("shop" if language() == "en" else "shop-zh")
        super().__post_init__()
