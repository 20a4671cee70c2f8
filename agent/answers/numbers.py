"""Reading numbers and their units, however they are spelled."""

import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12, "dozen": 12}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_NUMBER = re.compile(
    r"""
    (?<![a-z\d_^.]) (?<!\^-) (?<!\^[({])                                    # not inside a word, and no exponent
    (?P<minus> (?<![a-z\d)])(?<![\d)]\ )- | 负 | 零下 | (?:minus|negative)\ )?  # but not a subtraction
    (?P<currency>[$€£¥]|usd|rmb)?\ ? (?P<late_minus>(?<=[$€£¥])-)?
    (?: (?P<whole>\d{1,30})\ (?=\d{1,2}/\d) )?                              # the 2 of 2 1/2
    (?P<digits>
        \d{1,3} (?P<group>[,\ '_])\d{3} (?:(?P=group)\d{3}){0,99} (?!\d)     # 9,500 or 9 500
            (?: (?:\.|(?!(?P=group)),) \d{1,99} )?
      | (?<!\d,) \d{1,30},(?:\d{1,2}|\d{4,9}) (?!,?\d)                      # 2,5
      | \d{1,400}(?:\.\d{1,400})? | \.\d{1,400}
    )
    (?: (?:e|\ ?[×x*]\ ?10\^[({]?) (?P<exponent>[+-]?\d{1,2}) [)}]?
      | \ ?/\ ? (?P<divisor>0*[1-9]\d{0,8}) (?!\.?\d)
    )?
    (?: \ ? (?P<scale>hundred|thousand|million|billion|trillion|dozen)\b )?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_UNIT = re.compile(
    r" ?(?!(?:a|and|are|as|at|for|in|is|of|or|to)\b)"
    r"(%|[A-Za-zμ°][A-Za-z]*(?:\^\{?\d\}?)?(?:(?:/| per )[A-Za-z]+(?:\^\d)?)?|[\u4e00-\u9fff]+)"
)
_CHINESE_DIGITS = "零〇一二两三四五六七八九十百千万亿点"
_CHINESE_UNITS = {
    "平方公里": "km^2", "平方千米": "km^2", "平方厘米": "cm^2", "平方米": "m^2", "立方米": "m^3",
    "公里": "km", "千米": "km", "厘米": "cm", "公分": "cm", "毫米": "mm", "公尺": "m", "米": "m",
    "千克": "kg", "公斤": "kg", "克": "g", "吨": "tonne", "毫升": "mL", "公升": "L", "升": "L",
    "个小时": "hour", "小时": "hour", "分钟": "minute", "秒": "s", "天": "day",
}  # fmt: skip
_MONEY = {
    "$": "dollar",
    "美元": "dollar",
    "usd": "dollar",
    "€": "euro",
    "¥": "yuan",
    "rmb": "yuan",
    "元": "yuan",
    "美分": "cent",
}


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    unit: str = ""  # the word after the number, whatever it is
    written: str = ""

    def equals(self, wanted: "Quantity") -> bool:
        """Units count only if both have one, and both are known: 5000 m is 5 km, and so is a bare 5."""
        values = [self.value]
        if (self.unit == "%") != (wanted.unit == "%"):
            values.append(self.value / 100 if self.unit == "%" else self.value * 100)
        elif self.unit and wanted.unit and self.unit != wanted.unit:
            with suppress(LookupError):
                values = _converted(self.value, _known_unit(self.unit), _known_unit(wanted.unit))
        margin = 0 if wanted.value.denominator == 1 else abs(wanted.value) / 10**6
        return any(abs(value - wanted.value) <= margin for value in values)

    def has_a_unit_like(self, other: "Quantity") -> bool:
        with suppress(LookupError):
            return bool(self.unit and other.unit and _known_unit(self.unit).is_compatible_with(_known_unit(other.unit)))
        return self.unit.rstrip("s") == other.unit.rstrip("s")


def quantities(text: str) -> list[Quantity]:
    """Those in digits. `text` is plain."""
    return [_quantity(found) for found in _NUMBER.finditer(_in_plain_digits(text))]


def in_digits(text: str) -> str:
    """With English and Chinese number words turned into digits."""
    from text_to_num import alpha2digit

    def as_fraction(found: re.Match[str]) -> str:
        return f"{alpha2digit(found[1], 'en', 0) if len(found[1]) > 1 else 1}/{_PARTS[found[2].lower()]}"

    text = re.sub(rf"(?<=\d) (?=(?:{'|'.join(_SCALES)})\b)", "", text)  # so that "2 million" stays one number
    text = re.sub(r"\ba (?=hundred|thousand|million|dozen)", "one ", text, flags=re.IGNORECASE)
    part = rf"(?i)\b(?:and )?(a|one|two|three|four|five|seven|nine)[ -]({'|'.join(_PARTS)})s?\b"
    text = re.sub(part, as_fraction, text)
    text = re.sub(r"(?i)\bhalf\b|一半", "1/2", alpha2digit(text, "en", 0))
    digit = f"[{_CHINESE_DIGITS}]"  # but 一共 is no number, and neither is the 千 of 千米 or the 点 of 三点
    word = rf"(?!点|一[共定起些样直般]){digit}{{1,30}}?(?=千[米克]|点(?!{digit})|(?!{digit}))"
    text = re.sub(rf"(?<![\d{_CHINESE_DIGITS}])(?!百分之){word}", _chinese_number, text)
    return re.sub(r"(\d+)分之(\d+)", r"\2/\1", text)


def expected_quantity(text: str) -> Quantity | None:
    """None unless `text` is one number, with at most a unit. 50 Cent, 1990s and 三国 are names."""
    text = re.sub(r"^[a-z] ?= ?", "", text.strip()).lstrip("'+").rstrip(" .。$€£¥")
    spelled = _in_plain_digits(text if re.search(r"\d", text) else in_digits(text))
    found = quantities(spelled)
    if (
        len(found) != 1
        or found[0].written != spelled
        or re.fullmatch(r"\d+[a-cnpqx-z]|\d{4}s|\d+(?:st|nd|rd|th|[A-Z])|\d+ [A-Z][a-z]{2,}", text)
    ):
        return None
    unit = found[0].unit
    is_counted = spelled == text and len(unit) <= (2 if not unit.isascii() else 20)  # 5 apples, 12个
    return found[0] if unit in ("", "%") or is_counted or _is_known(unit) else None


def _in_plain_digits(text: str) -> str:
    """For 1.234,5 and 12,34,567 and 10^3 and 2k. Also 1万2千, though the 千 of 5千米 is part of the unit."""
    text = re.sub(r"\b\d{1,3}(\.\d{3}){1,9},\d", lambda found: found[0].replace(".", ""), text)
    text = re.sub(r"\b\d{1,2}(,\d\d){1,9},\d{3}\b", lambda found: found[0].replace(",", ""), text)
    text = re.sub(r"(?<=\d)k\b", " thousand", re.sub(r"(?<![\d.×x*])(?<![×x*] )10\^", "1×10^", text))
    scaled = r"(?<![\d.,])\d[\d.,]{0,20} ?[百千万亿](?![米克卡瓦分])(?:[\d.]{0,9}[百千万亿]|\d{1,4}){0,5}"
    return re.sub(r"百分之([\d.]+)", r"\1%", re.sub(scaled, _chinese_number, text))


def _quantity(found: re.Match[str]) -> Quantity:
    digits = found["digits"]
    grouped = found["group"] and not digits.startswith("0,")
    value = Fraction((digits.replace(found["group"], "") if grouped else digits).replace(",", "."))
    value = value * Fraction(10) ** int(found["exponent"] or 0) / int(found["divisor"] or 1) + int(found["whole"] or 0)
    value *= _SCALES.get((found["scale"] or "").lower(), 1) * (-1 if found["minus"] or found["late_minus"] else 1)
    after = _UNIT.match(found.string, found.end())
    unit = found["currency"] or (re.sub("^per ?cent$", "%", after[1]) if after else "")
    return Quantity(value, unit, found.string[found.start() : after.end() if after else found.end()].strip())


def _chinese_number(found: re.Match[str]) -> str:
    import cn2an

    with suppress(ValueError, LookupError, OverflowError):
        return f"{cn2an.cn2an(re.sub('[, ]', '', found[0]), 'smart'):f}".rstrip("0").rstrip(".")
    return found[0]


def _is_known(unit: str) -> bool:
    with suppress(LookupError):
        return bool(_known_unit(unit))
    return False


def _known_unit(written: str) -> Any:
    names = _CHINESE_UNITS | _MONEY
    name = next((names[word] for word in names if written.lower().startswith(word)), written)
    for spelling in (name, name.lower()):
        with suppress(Exception):  # the library has many ways to say that it is no unit
            return _units().Unit(re.sub("[{}]", "", spelling))
    raise LookupError(written)


def _converted(value: Fraction, unit: Any, wanted: Any) -> list[Fraction]:
    return [Fraction(_units().Quantity(value, unit).m_as(wanted))] if unit.is_compatible_with(wanted) else []


@cache
def _units() -> Any:
    import pint

    units: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in ("dollar = [dollar]", "cent = dollar / 100", "euro = [euro]", "yuan = [yuan]"):
        units.define(definition)
    return units
