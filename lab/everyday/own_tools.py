"""Tools such as a learner adds to a project. Their data is made up."""

from runtime.errors import ToolError
from tools.tool_manager import AnyTool

_ORDERS = {
    "A-5531": "shipped on 8 March, and due on 12 March, by Kestrel Post",
    "A-7702": "cancelled, and 86.40 was refunded",
    "B-1189": "waiting for stock, and due on 2 April",
}
_RATES = {"USD": 1.0, "EUR": 0.8, "CNY": 7.0, "TWD": 32.0, "JPY": 140.0}
_PANTRY = {
    ("egg", "蛋"): "7 eggs",
    ("milk", "奶", "乳"): "2 cartons of milk",
    ("flour", "面粉", "麵粉"): "650 grams of flour",
    ("tomato", "番茄", "蕃茄", "西红柿", "西紅柿"): "4 tomatoes",
}


def order_status(order_id: str) -> str:
    """Tell what has happened to an order."""
    if (status := _ORDERS.get(order_id.strip().upper())) is None:
        raise ToolError(f"There is no order {order_id}.")
    return f"Order {order_id} is {status}."


def convert_currency(amount: float, source: str, target: str) -> str:
    """Convert money at today's rate. A currency is a code, such as USD."""
    if not {source.upper(), target.upper()} <= _RATES.keys():
        raise ToolError(f"The currencies are {', '.join(_RATES)}.")
    return f"{amount / _RATES[source.upper()] * _RATES[target.upper()]:.2f} {target.upper()}"


def pantry_stock(item: str) -> str:
    """Tell how much of a food is left in my kitchen."""
    found = [stock for names, stock in _PANTRY.items() if any(name in item.lower() for name in names)]
    return f"Left in the kitchen: {', '.join(found)}." if found else f"There is no {item} in the kitchen."


def postage(kilograms: float, express: bool = False) -> str:
    """Work out the price of sending a parcel."""
    if kilograms <= 0:
        raise ToolError("The weight must be over 0.")
    return f"{'Express' if express else 'Standard'} postage is {11 + 6 * kilograms + (18 if express else 0):.2f}."


OWN_TOOLS: list[AnyTool] = [order_status, convert_currency, pantry_stock, postage]
