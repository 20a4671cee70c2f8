"""The one parser for mathematics. The calculator reads numbers with it, and the math tutor reads formulas.

It is a recursive-descent parser: one method for each level of precedence, loosest first. Nothing here evaluates Python.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from runtime.errors import ToolError

Value = TypeVar("Value")
Operators = Mapping[str, Callable[..., Any]]


class Parser(ABC, Generic[Value]):
    """A subclass says what its operators do, and reads its own numbers, names and functions."""

    max_nesting: ClassVar[int]
    advice: ClassVar[str]  # ends the message for a token that does not belong
    prefixes: ClassVar[Operators] = {"+": operator.pos, "-": operator.neg}
    products: ClassVar[Operators] = {"*": operator.mul, "/": operator.truediv}
    suffixes: ClassVar[Operators]

    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self.position, self._depth = [*tokens, ""], 0, 0

    @abstractmethod
    def operand(self) -> Value:
        """A number, a name or a function with its arguments."""

    @abstractmethod
    def raised(self, base: Value, exponent: Value) -> Value: ...

    @abstractmethod
    def starts_a_factor(self) -> bool:
        """Whether the next token multiplies without a sign, as the bracket does in 2(3 + 4)."""

    def checked(self, value: Any) -> Value:
        """Every result passes through here."""
        return value  # type: ignore[no-any-return]

    def added(self, so_far: Value, sign: str, term: Value) -> Value:
        return self.checked((operator.add if sign == "+" else operator.sub)(so_far, term))

    def on_a_factor_with_no_sign(self, sign_before: str) -> None:
        """Called for the bracket of 6 / 2(1 + 2), for example, with the sign /."""

    def whole(self) -> Value:
        value = self.sum()
        self.expect("")
        return value

    def sum(self) -> Value:
        value = self._product()
        while sign := self.take("+", "-"):
            value = self.added(value, sign, self._product())
        return value

    def _product(self) -> Value:
        value, sign = self.signed(), ""
        while self.next in self.products or self.starts_a_factor():
            if self.next not in self.products:
                self.on_a_factor_with_no_sign(sign)
            sign = self.take(*self.products)
            value = self.checked(self.products[sign or "*"](value, self.signed()))
        return value

    def signed(self) -> Value:
        self._depth += 1
        if self._depth > self.max_nesting:
            raise ToolError(f"The expression is nested over {self.max_nesting} levels deep. Work it out in parts.")
        value: Value = self.prefixes[sign](self.signed()) if (sign := self.take(*self.prefixes)) else self.power()
        self._depth -= 1
        return value

    def power(self) -> Value:
        if self.take("("):
            value = self.sum()
            self.expect(")")
        else:
            value = self.operand()
        while suffix := self.take(*self.suffixes):
            value = self.checked(self.suffixes[suffix](value))
        return self.checked(self.raised(value, self.signed())) if self.take("^") else value

    def arguments(self) -> list[Value]:
        self.expect("(")
        values = [self.sum()]
        while self.take(","):
            values.append(self.sum())
        self.expect(")")
        return values

    @property
    def next(self) -> str:
        return self.tokens[self.position]

    def take(self, *wanted: str) -> str:
        if not (token := self.next) or token not in wanted:
            return ""
        self.position += 1
        return token

    def expect(self, token: str) -> None:
        """An empty `token` is the end of the text."""
        if self.next != token:
            raise self.unexpected(repr(token) if token else "an operator")
        self.take(token)

    def unexpected(self, wanted: str) -> ToolError:
        return ToolError(f"Expected {wanted} but found {repr(self.next) if self.next else 'the end'}. {self.advice}")
