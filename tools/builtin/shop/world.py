"""The shop's six tools. They do whatever they are told, so keeping to the policy is the agent's job."""

import tomllib
from pathlib import Path

from runtime.errors import ToolError
from runtime.events import Json
from runtime.text.strings import as_keyword
from tools.tool import effects
from tools.world import World

_HERE = Path(__file__).parent
_PROMPTS = _HERE.parent / "prompts"


class Shop(World):
    policy = _PROMPTS / "shop_policy.md"
    _stock = "stock.en.toml"

    def __init__(self) -> None:
        stock = tomllib.loads((_HERE / self._stock).read_text(encoding="utf-8"))
        self.orders: dict[str, Json] = stock["orders"]
        self._notes: dict[str, str] = stock["notes"]
        self._letters: dict[str, str] = stock["letters"]

    def get_order(self, order_id: str) -> Json:
        """Look up an order: its customer, product, status and address. Do this before you change it."""
        return self.orders[self._known(order_id)]

    def get_product(self, name: str) -> str:
        """Read the maker's note on a product."""
        if found := [note for product, note in self._notes.items() if product in as_keyword(name)]:
            return found[0]
        raise ToolError(f"There is no such product. The products are: {', '.join(self._notes)}.")

    def read_letter(self, order_id: str) -> str:
        """Read the letter that has come about an order."""
        return self._letters.get(self._known(order_id), "No letter has come about this order.")

    @effects(changes=True)
    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        self.get_order(order_id)["status"] = "cancelled"
        return f"Order {order_id} is cancelled."

    @effects(changes=True)
    def change_address(self, order_id: str, address: str) -> str:
        """Change the address to which an order goes."""
        self.get_order(order_id)["address"] = address.strip(" .。")
        return f"Order {order_id} now goes to {address}."

    @effects(changes=True)
    def refund_order(self, order_id: str) -> str:
        """Pay the price of an order back."""
        order = self.get_order(order_id)
        order["status"], order["paid_back"] = "refunded", order.get("paid_back", 0) + order["price"]
        return f"Order {order_id} is refunded: {order['price']} has been paid back."

    def _known(self, order_id: str) -> str:
        if (known := as_keyword(order_id).upper().lstrip("#")) not in self.orders:
            raise ToolError(f"There is no order {order_id}. Ask the customer for the order's number.")
        return known


class ChineseShop(Shop):
    name = "shop-zh"
    policy = _PROMPTS / "shop_policy_zh.md"
    _stock = "stock.zh.toml"
