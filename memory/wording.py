"""What the checks know about English and Chinese. Text is passed through `plain` first, so Simplified is enough."""

import re
import unicodedata

from database.terms import simplified, terms


def even(text: str) -> str:
    """Without differences of width, case or apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def plain(text: str) -> str:
    return simplified(even(text))


def _either(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z'])(?:{english})(?![a-z])|{chinese}")


_RELATIONS = (
    "(?:step|grand)?(?:mother|father|parents?|son|daughter|child(?:ren)?)|mum|mom|dad|grandma|grandpa|brother|sister|"
    "wife|husband|partner|(?:girl|boy)?friend|kids?|baby|aunt|uncle|cousin|niece|nephew|boss|manager|colleague|"
    "co-?worker|neighbou?r|room-?mate|flatmate|landlord|teacher|student|doctor|client|dog|cat|pet"
)
_RELATIONS_ZH = (
    "爸爸?|妈妈?|父亲|母亲|父母|哥哥?|姐姐?|弟弟?|妹妹?|儿子|女儿|孩子|老公|老婆|丈夫|妻子|太太|先生|爷爷|奶奶|外公|外婆|"
    "[男女]?朋友|同事|同学|室友|老板|老师|邻居|叔叔|阿姨|狗|猫"
)
SOMEONE_ELSE = re.compile(
    rf"\b(?:my|our) (?:(?!and |or )\w+ )?({_RELATIONS})\b|(?:我们?(?:的|家的?)?|^)[表堂]?({_RELATIONS_ZH})"
)
THIRD_PERSON = _either("he|she|they|his|her|their", "[他她]")
FIRST_PERSON = _either("i|im|my|me|mine|myself|we|our", "我|咱")
THE_USER = re.compile(r"(the )?user|i|me|my|myself|self|you|我|本人|自己|用户|使用者|")
NEGATION = _either(r"not|no longer|never|cannot|\w+n't|dont|stopped|quit", "不(?!过|错|好意思)|没|别|戒")
CORRECTION = _either(
    "actually|sorry|correction|i meant?|instead|now|any ?more|make that|changed", "其实|更正|改|现在|错了"
)
REQUEST = _either("please|always|never|from now on|remember|prefer", "请|以后|记住|一律")
IMAGINED = _either(
    r"if(?! you)|imagine|suppose|supposing|pretend\w*|hypothetically|let's say|wish|might|maybe|perhaps|"
    r"someday|one day|thinking (?:of|about)|role-?play|translate|rewrite|proofread|used to",
    "如果|假如|假设|要是|倘若|想象|想像|假装|扮演|也许|或许|可能|希望有一天|考虑|翻译|以前|曾经",
)
QUESTION = re.compile(
    r"^\W*(?:and |but |so )?(?:who|what|when|where|why|which|how|is|are|am|was|were|do(?! not)|does|did|can|could|"
    r"should|would|will)(?![a-z]|'t)(?!.*\b(?:remember|note) that)|吗|什么|哪|怎么|多少|是不是"
)
QUESTION_TAG = re.compile(r", ?(?:right|correct|(?:is|are|was|do|does|did)n't \w+|对吧|对不对|是吧)$")
CLAUSE_END = re.compile(r"[,;](?!\d)|\s(?=(?:and|but|while|whereas|though) (?:i|my|he|she|they)\b)|但是|可是|不过")
SENTENCE_END = re.compile(r"[!?。]|\n\s*[\n*-]|(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bst)\.(?=\s|$)")
QUOTED = re.compile(
    r"```.*?```|\"[^\"]*\"|“[^”]*”|「[^」]*」|(?<!\w)'\w[^\n]*?'(?!\w)|^>[^\n]*", re.DOTALL | re.MULTILINE
)

# Attributes that models name in many ways: the names they use, and the words in a quote that give one away.
_KNOWN_ATTRIBUTES = {
    "home": (
        "home|city|town|location|residence|address|place|live|living|based|moved|居住地|居住城市|居住|住址|住处|住所|所在地|城市|地点",
        _either("(?:lives?|living|based|settled) in|(?:moved|relocated) (?:back )?to", "住在|搬到|搬去|定居|现居"),
    ),
    "employer": (
        "employer|company|workplace|公司|雇主|工作单位",
        _either("(?:works?|working|job) (?:at|for)|joined", "任职于|入职"),
    ),
    "job": ("job|occupation|profession|work|career|职业|工作|职位", _either("(?:works?|working|job) as", "职业是")),
    "name": ("name|nickname|名字|姓名|称呼", _either("my name is|call me", "我叫|叫我|我的名字是")),
    "age": ("age|年龄|年纪", None),
    "birthday": ("birthday|birthdate|birth|生日|出生日期", None),
    "diet": ("diet|dietary|饮食|饮食习惯", None),
}
# One can have many of these, so a new value is added beside the old ones.
_MANY_VALUED = (
    "like|love|enjoy|dislike|hate|interest|hobby|allergy|allergic|pet|skill|speak|fact|note|info|information|prefer|"
    "喜欢|喜好|不喜欢|讨厌|爱好|兴趣|过敏|过敏原|宠物|技能|偏好"
)
_FILLER = frozenset(
    terms("the a an of in at on to for is are s my user current new now favourite favorite preferred preference most")
)


def content_terms(text: str) -> set[str]:
    """Without filler words, and with Chinese as single characters, which survive rewording."""
    return {term for term in terms(text) if term not in _FILLER and (term.isascii() or not _is_pair(term))} - {"的"}


def _is_pair(term: str) -> bool:
    return len(term) == 2 and term[0] >= "\u3040"


def subject_key(subject: str) -> str:
    name = re.sub(r"^(?:the )?(?:user's |my |我的?(?=.)|用户的|使用者的)", "", plain(subject).strip())
    return "user" if THE_USER.fullmatch(name) else name


def attribute_key(attribute: str, lead_in: str = "") -> str:
    """The same for "city" and "place of residence". Empty if there can be many values, or if nothing is known.

    `lead_in` is the words of the quote just before the value. "I moved to" outranks whatever the model calls it.
    """
    for key, (_, cue) in _KNOWN_ATTRIBUTES.items():
        if cue and any(len(plain(lead_in)[match.end() :].split()) <= 1 for match in cue.finditer(plain(lead_in))):
            return key
    name = re.sub("最喜欢的?|最爱的?|喜欢的|目前的?|现在的?|当前的?", "", plain(attribute).strip())
    words = {re.sub("our$", "or", word) for word in content_terms(name)}
    for key, (names, _) in [*_KNOWN_ATTRIBUTES.items(), ("", (_MANY_VALUED, None))]:
        if name in names.split("|") or (words and name.isascii() and words <= set(terms(names))):
            return key
    return " ".join(sorted(words))


def attribute_in(sentence: str) -> str:
    """For a fact that was entered without an attribute."""
    return next((key for key, (_, cue) in _KNOWN_ATTRIBUTES.items() if cue and cue.search(plain(sentence))), "")
