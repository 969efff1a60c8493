"""Reading a number as a student types it.

The text is never run. It is parsed here and worked out in decimals of bounded size.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Context, Decimal, DecimalException, Overflow, localcontext

MAX_LENGTH = 200
MAX_DEPTH = 20
MAX_SIDES = 5

_ARITHMETIC = Context(prec=50, Emax=100, Emin=-100)
_FUNCTIONS: dict[str, Callable[[Decimal], Decimal]] = {
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "log10": Decimal.log10,
    "ln": Decimal.ln,
    "sqrt": Decimal.sqrt,
}
_SIGNS = str.maketrans("−–‐‑—×·⋅∙∗÷⁄∕٫،、。٪[]≈~", "-----*****///.,,.%()==")
_TOKEN = re.compile(r"log2|log10|[a-z]+|[0-9.,٬]+(?:e[+-]?[0-9]+)?|\S")
_DATE = re.compile(r"\d{1,4}([-/])\d{1,2}\1\d{4}|\d{4}([-/])\d{1,2}\2\d{1,2}|\d\d?/\d\d?/\d\d")


class Unreadable(Exception):
    """The text has no meaning as a number, or more than one."""


def read_typed(text: str, unit: str = "") -> list[Decimal]:
    """The value of the text, or of each side of a chain such as `G = 3/8 = 0.375`."""
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"it is longer than {MAX_LENGTH} characters")
    text = _normalised(text)
    if unit:
        text = re.sub(rf"\(?{re.escape(_normalised(unit).removesuffix('s'))}s?\)?$", "", text)
    if _DATE.fullmatch(text):
        raise Unreadable("it looks like a date, which a spreadsheet may have made of a fraction")
    sides = re.sub(r"^[a-z ]*=+", "", text).split("=")
    if len(sides) > MAX_SIDES:
        raise Unreadable(f"it is a chain of more than {MAX_SIDES} values")
    try:
        with localcontext(_ARITHMETIC):
            return [_Parser(side).whole() for side in sides]
    except Overflow:
        raise Unreadable("it is too large") from None
    except DecimalException:
        raise Unreadable("it has no value") from None


def _normalised(text: str) -> str:
    # Compatibility forms would run into their neighbours: 3² as 32, and 1½ as 11/2.
    text = re.sub(r"[⁰¹²³⁴-⁹]+[⁄/][₀-₉]+|[¼-¾⅐-⅟↉]", lambda found: f" ({_nfkc(found[0])}) ", text)
    text = re.sub(r"⁻?[⁰¹²³⁴-⁹]+", r"^(\g<0>)", text)
    text = re.sub(r"[₀-₉]+", r"_\g<0> ", text)
    if any(unicodedata.category(sign) == "No" for sign in re.sub("[⁰¹²³⁴-⁹₀-₉]", "", text)):
        raise Unreadable("it has a numeral that is not a plain digit")
    text = "".join(
        str(unicodedata.decimal(sign, sign))
        for sign in _nfkc(text).casefold()
        if unicodedata.category(sign) != "Cf"  # invisible marks of writing direction
    )
    text = text.translate(_SIGNS).replace("**", "^").replace("√", "sqrt ")
    text = re.sub(r"log_(?=2|10)", "log", text)
    # A spreadsheet's apostrophe may lead, and a full stop may follow.
    return re.sub(r"^'|(?<=[\w)%])\.$", "", text.strip()).strip()


def _nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _number(token: str) -> Decimal:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", token):
        raise Unreadable(f"the comma in {token} could mark decimals or thousands")
    if re.fullmatch(r"[1-9]\d{0,2}(٬\d{3})+(\.\d+)?|[1-9]\d{0,2}(,\d{3})+\.\d+", token):
        token = re.sub("[,٬]", "", token)
    if not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", token):
        raise Unreadable(f"{token} is not a number")
    return +Decimal(token.replace(",", "."))


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
        self.depth = 0

    def whole(self) -> Decimal:
        value = self.sum()
        if self.next:
            raise self.unexpected()
        return value

    def sum(self) -> Decimal:
        value = self.product()
        while sign := self.take("+", "-"):
            value = value + self.product() if sign == "+" else value - self.product()
        return value

    def product(self) -> Decimal:
        value, divided = self.signed(), False
        while (sign := self.take("*", "/")) or self.next in _FUNCTIONS:
            if divided and not sign:
                raise Unreadable(f"{self.next} could be above or below the fraction's line")
            divided = sign == "/"
            value = value / self.signed() if divided else value * self.signed()
        return value

    def signed(self) -> Decimal:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(f"it nests more than {MAX_DEPTH} deep")
        if sign := self.take("+", "-"):
            value = self.signed() if sign == "+" else -self.signed()
        else:
            value = self.atom()
            if self.take("^"):
                value **= self.signed()
            if self.take("%"):
                value /= 100
        self.depth -= 1
        if not value.is_finite():
            raise Unreadable("it has no value")
        return value

    def atom(self) -> Decimal:
        if name := self.take(*_FUNCTIONS):
            if self.next == "(":
                return _FUNCTIONS[name](self.atom())
            argument = self.number()
            if self.next in ("*", "/", "^"):
                raise Unreadable(f"without brackets, it is unclear how far {name} reaches")
            return _FUNCTIONS[name](argument)
        if not self.take("("):
            return self.number()
        value = self.sum()
        if not self.take(")"):
            raise self.unexpected()
        return value

    def number(self) -> Decimal:
        if not re.match("[0-9.,٬]", self.next):
            raise self.unexpected()
        return _number(self.tokens.pop())

    @property
    def next(self) -> str:
        return self.tokens[-1]

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.next in wanted else ""

    def unexpected(self) -> Unreadable:
        if self.next in ("log", "lg"):
            return Unreadable(f"{self.next} has no base")
        return Unreadable(f"{self.next!r} is out of place" if self.next else "it ends too soon")
