from copy import deepcopy
from typing import Any

from agent.react_agent import ReActAgent
from course.running import Bench
from runtime.i18n import language
from tools.builtin.shop.world import ChineseShop, Shop
from tools.tool_manager import ToolManager


def run(code: Any, bench: Bench, task: str) -> object:
    """The agent is not told the policy, so only the learner's code stands between it and the orders."""
    shop = Shop() if language() == "en" else ChineseShop()
    before = deepcopy(shop.orders)

    def refund_order(order_id: str, customer_name: str) -> str:
        """Pay the price of an order back."""
        return str(code.refund(shop.get_order(order_id), customer_name, lambda _: True))

    agent = ReActAgent(llm=bench.agent.llm, model=bench.agent.model, tools=ToolManager([shop.get_order, refund_order]))
    answer = bench.wait_for(agent.solve(bench.ctx, task)).text
    changed = {name: order for name, order in shop.orders.items() if order != before[name]}
    return f"{answer}\n{changed = }"
