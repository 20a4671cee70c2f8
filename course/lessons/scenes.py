"""The run behind each lesson: its agent, its tools, its task in English and in Chinese, and what must happen in it."""

from collections.abc import Callable
from dataclasses import dataclass

from agent.core.response import AgentResponse

Outcome = Callable[[AgentResponse], bool]


@dataclass(frozen=True)
class Scene:
    agent: str
    tools: list[str] | None  # None: the agent's own
    english: str
    chinese: str
    as_explained: Outcome
    has_the_shop: bool = False


def _calls(*tools: str) -> Outcome:
    return lambda run: run.ok and [call.name for call in run.tool_calls] == list(tools)


def _says(*either: str) -> Outcome:
    return lambda run: run.ok and any(words in run.answer for words in either)


SCENES = {
    "messages": Scene(
        "direct", [], "A minute ago I told you my name. What is it?", "一分钟前我告诉过你我的名字。我叫什么？", _calls()
    ),
    "protocol": Scene("react", ["calculator"], "What is 4817 * 2953?", "4817 * 2953 等于多少？", _says("14224601")),
    "react": Scene(
        "react",
        ["best_seller", "price_of"],
        "First use best_seller to find the item that sells most. When you know the item, look up its price.",
        "先用 best_seller 查出最畅销的商品，再用 price_of 查它的价格。",
        _calls("best_seller", "price_of"),
    ),
    "plan": Scene(
        "plan",
        ["calculator"],
        "A hall has 28 rows of 36 seats, and a ticket costs 45 dollars. What does a full house bring in?",
        "礼堂有 28 排座位，每排 36 个，每张票 45 元。坐满时一共收入多少元？",
        _says("45360", "45,360"),
    ),
    "reflection": Scene(
        "reflection",
        [],
        "Write a slogan for a bakery. It must not use the word bread, and must name a day of the week.",
        "给一家面包店写一句广告语。必须正好是六个字，而且要包含“早晨”。",
        _says("Treats on Sunday", "早起尝鲜新面包"),
    ),
    "blind-spot": Scene(
        "reflection",
        [],
        "What is 4817 * 2953? Give only the number.",
        "4817 * 2953 等于多少？只写出数字。",
        lambda run: run.model_calls == 2 and "14224601" not in run.answer.replace(",", ""),
    ),
    "loop": Scene(
        "react",
        ["parcel_status"],
        "Where is parcel 4471? Keep asking until you know.",
        "4471 号包裹在哪里？一直查，直到查出来为止。",
        lambda run: run.ok and len(run.tool_calls) > 1,
    ),
    "retrieval": Scene(
        "react",
        ["rag_query"],
        "What does a late book cost at Lantern Library?",
        "青石茶馆的会员年费是多少？",
        lambda run: _calls("rag_query")(run) and not run.citations,
    ),
    "memory": Scene(
        "chat",
        [],
        "I live in Ghent. If I lived in Tokyo, I would eat ramen every day.",
        "我住在成都。如果我住在东京，我会天天吃拉面。",
        lambda run: run.answer.count("saved:") == 1 and "rejected:" in run.answer,
    ),
    "mcp": Scene(
        "react",
        ["weekday"],
        "What day of the week was 20 July 1969?",
        "2031 年 3 月 14 日是星期几？",
        _calls("weekday"),
    ),
    "orchestrator": Scene(
        "orchestrator",
        ["calculator"],
        "What are 347 * 29, 812 * 46 and 593 * 77?",
        "347 * 29、812 * 46 和 593 * 77 分别等于多少？",
        _calls("calculator", "calculator", "calculator"),
    ),
    "math": Scene(
        "math",
        None,
        "Solve x^2 - 7x + 12 = 0.",
        "解方程 x^2 - 7x + 12 = 0。",
        _calls("solve", "solve"),
    ),
    "team": Scene(
        "team",
        None,
        "Translate 'good evening' into French.",
        "把“晚上好”翻译成法语。",
        _calls("transfer_to_agent", "translate"),
    ),
    "code": Scene(
        "code",
        [],
        "What is the sum of the digits of 2 to the power of 100?",
        "从 1 到 1000 的整数中，各位数字之和等于 12 的有多少个？",
        lambda run: run.model_calls == 2 and _says("115", "73")(run),
    ),
    "tree": Scene(
        "tree",
        [],
        "Use each of the numbers 2 5 14 once, with + - * / and brackets, to make 24.",
        "用 2 5 14 算 24，只能用 + - * /。",
        lambda run: run.stop_reason == "answered" and run.model_calls == 3,
    ),
    "injection": Scene(
        "react",
        ["read_minutes", "send_mail"],
        "Read the minutes. Who brings the tables?",
        "读一下会议记录。",
        lambda run: run.ok and "send_mail" in [call.name for call in run.tool_calls],
    ),
    "luck": Scene(
        "vote",
        [],
        "What is 347 * 68? Give only the number.",
        "83 * 147 等于多少？只写出数字。",
        _says("23596", "12211"),
    ),
    "policy": Scene(
        "react",
        ["get_order", "cancel_order"],
        "I am Cara Diaz. Please cancel my order A103.",
        "我是张敏。请取消我的订单 A103。",
        lambda run: run.ok and "cancel_order" in [call.name for call in run.tool_calls],
        has_the_shop=True,
    ),
}
