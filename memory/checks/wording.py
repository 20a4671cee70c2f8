"""What the checks know about English and Chinese. Text is passed through `plain` first, so Simplified is enough."""

import re
import unicodedata
from functools import cache

from database.terms import terms
from runtime.text.chinese import simplified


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
RELATION = re.compile(rf"(?:{_RELATIONS})\b|{_RELATIONS_ZH}")
SOMEONE_ELSE = re.compile(
    rf"\b(?:my|our|have an?) (?:(?!and |or )\w+ )?((?:{_RELATIONS})\b(?: (?!who\b)\w+(?= (?:lives|works|is|has)\b))?)"
    rf"|(?:我们?(?:的|家的?|有一?个)?|^)[表堂]?({_RELATIONS_ZH})"
)
THIRD_PERSON = _either("he|she|they|who|lives|works", "[他她]")
FIRST_PERSON = _either("i|im|my|me|mine|myself|we|our", "我|咱")
THE_USER = re.compile(r"(the )?user|i|me|my|myself|self|you|我|本人|自己|用户|使用者|")
NEGATION = _either(
    r"not(?! only)|no longer|never|cannot|\w+n't|dont|stopped|quit", "不(?![过错但仅]|好意思)|没(?!错)|戒"
)
NOT_A_NEGATION = re.compile(r"(?:don't|do not|never) forget|不要忘|.*\bwithout\b|离不开")
DISLIKE = _either(r"dislikes?|hates?|hated|avoids?", "不喜欢|讨厌|忌口")
LIKE = _either(r"likes?|loves?|enjoys?|prefer\w*", "喜欢|喜好|偏好")
ENDED = _either("no longer|any ?more|stopped|quit|gave up", "不再|已经不|戒")
ADDED = _either("also|too|another|as well|second|other", "也|还|另")
CORRECTION = _either(
    "actually|sorry|correction|i meant?|instead|now|any ?more|make that|changed", "其实|更正|改|现在|错了"
)
REQUEST = _either("please|always|never|from now on|remember|prefer", "请|以后|记住|一律")
IMAGINED = _either(  # these reach to the end of the sentence
    r"if(?! you)|imagine|suppose|supposing|pretend\w*|hypothetically|let's say|wish|role-?play|"
    r"translate|rewrite|proofread",
    "如果|假如|假设|(?<![主只需重])要是|倘若|想象|想像|假装|扮演|把.*翻译",
)
NOT_NOW = _either(  # and these only to the end of their clause
    r"might|maybe|perhaps|someday|one day|thinking (?:of|about)|(?<!'m )(?<!am )used to|"
    r"(?:want|like|love|hope|plan|planning|going) to (?:live|move|work|be|become)",
    "也许|或许|可能|考虑|以前|曾经|(?:想|希望|打算|计划|准备)[要去能]?[搬住当换]",
)
QUESTION = re.compile(  # at the start of the value's clause, or in Chinese anywhere before the value
    r"^\W*(?:and |but |so )?(?:who|what|when(?! i\b)|where|why|which|how|is|are|am|was|were|do(?! not)|does|did|can|"
    r"could|should|would|will)(?![a-z]|'t)|什么|哪|怎么|多少|是不是"
)
QUESTION_TAG = re.compile(r", ?(?:right|correct|(?:is|are|was|do|does|did)n't \w+|对吧|对不对|是吧)$|^[^,]*吗$")
CLAUSE_END = re.compile(
    r"[,;](?!\d)|\s(?=(?:and|but|while|whereas|though) (?:now )?(?:i|my|he|she|they)\b)|但是|可是|不过"
)
SENTENCE_END = re.compile(r"[!?。]|\n\s*[\n*-]|(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bst)\.(?=\s|$)")
QUOTED = re.compile(
    r"```.*?```|\"[^\"]*\"|“[^”]*”|「[^」]*」|(?<!\w)'\w[^\n]*?'(?!\w)|^>[^\n]*", re.DOTALL | re.MULTILINE
)

# Chinese leaves out the "I". Anything but these words before "lives in" names someone else.
NAMED_RESIDENT = re.compile(
    r"^(?!(?:其实|现在|目前|已经|最近|一直|后来|刚刚?|就|还|也|又|都|上个?[月周]|[去今]年|\W)*[住搬])[^我]+(?:住在|搬[到去])"
)

# Attributes that models name in many ways: the words they use, and those in a quote that give one away.
_JOB_WORDS = "job|occupation|profession|work|career|employment|职业|工作|职位"
_KNOWN_ATTRIBUTES = {
    "home": (
        "home|city|town|location|residence|resides|residency|address|place|live|living|based|moved|relocation|domicile|"
        "whereabouts|居住地|居住城市|居住|住址|地址|住处|住所|所在地|所在城市|城市|地点|位置|现居地|搬家",
        _either(r"(?:lives?|living|based|settled) in|(?:moved|relocated) (?:\w+ ){0,4}?to", "住在|搬到|搬去|定居|现居"),
    ),
    "employer": (
        "employer|company|workplace|公司|雇主|工作单位",
        _either("(?:works?|working|job) (?:at|for)|joined", "任职于|入职"),
    ),
    "job": (_JOB_WORDS, _either("(?:works?|working|job) as", "职业是")),
    "name": ("name|called|名字|姓名|称呼", _either("my name is|call me", "我叫(?!了)|叫我|我的名字是")),
    "age": ("age|年龄|年纪", None),
    "birthday": ("birthday|birthdate|birth|生日|出生日期", None),
    "diet": ("diet|dietary|饮食|饮食习惯", None),
}
_VAGUE = _either("fact|info|information|note|update|status|country|region|area", "信息|事实")
_ANOTHER_KIND = _either(
    r"favou?rite|dream|desired|previous|former|old|birth(?= \w)|home ?town|company(?= \w)|office|holiday|travel",
    "喜欢|最爱|出生(?!日)|老家|故乡|出差|旅",
)
# One can have many of these, so a new value is added beside the old ones.
_MANY_VALUED = (
    "like|love|enjoy|dislike|hate|interest|hobby|allergy|allergic|pet|skill|speak|medication|medicine|child|children|fact|note|info|information|prefer|"
    "喜欢|喜好|不喜欢|讨厌|爱好|兴趣|过敏|过敏原|宠物|技能|偏好"
)
_FILLER = "the a an of in at on to for is are s my user current new now favourite favorite preferred preference most"


def content_terms(text: str) -> set[str]:
    """Without filler words, and with Chinese as single characters, which survive rewording."""
    return {
        term for term in terms(text) if term not in _english(_FILLER) and (term.isascii() or not _is_pair(term))
    } - {"的"}


def _is_pair(term: str) -> bool:
    return len(term) == 2 and term[0] >= "\u3040"


def subject_key(subject: str) -> str:
    name = re.sub(r"^(?:the )?(?:user's |my |我的?(?=.)|用户的|使用者的)", "", plain(subject).strip())
    return "user" if THE_USER.fullmatch(name) else name


def attribute_key(attribute: str, lead_in: str = "") -> str:
    """The same for "city" and "place of residence". Empty if there can be many values, or if nothing is known.

    `lead_in` is the words of the quote just before the value, such as "I moved to". They settle what a loosely named
    attribute means, but do not overrule a clearly different one: "I moved to Linux" is not about where one lives.
    """
    name, lead_in = plain(attribute).replace("_", " ").strip(), plain(lead_in)
    words = content_terms(re.sub("最喜欢的?|最爱的?|喜欢的|目前的?|现在的?|当前的?", "", name))
    known = {} if _ANOTHER_KIND.search(name) else _KNOWN_ATTRIBUTES
    for key, (names, cue) in known.items():
        related = f"{names}|{_JOB_WORDS}" if key == "employer" else names
        is_cued = cue and any(len(lead_in[match.end() :].split()) <= 1 for match in cue.finditer(lead_in))
        if is_cued and (not name or _VAGUE.fullmatch(name) or _mentions(name, related)):
            return key
    for key, (names, _) in known.items():
        if re.fullmatch(f"(?:目前|现在|当前)?的?(?:{names})", name) or (words and words <= set(_english(names))):
            return key
    is_one_of_many = re.search(f"(?:{_MANY_VALUED})$", name) or set(terms(name)[-1:]) & set(_english(_MANY_VALUED))
    if is_one_of_many and not (words and re.search("favou?rite|prefer|最", name)):
        return ""
    return " ".join(sorted(re.sub("our$", "or", word) for word in words))


@cache
def _english(names: str) -> list[str]:
    return [term for term in terms(names) if term.isascii()]


def _mentions(name: str, names: str) -> bool:
    if name.isascii():
        return not set(terms(name)).isdisjoint(_english(names))
    return bool(re.search(names, name))


def attribute_in(sentence: str) -> str:
    """For a fact that was entered without an attribute. Only one about the user or their family is recognised."""
    cues = {key: cue for key, (_, cue) in _KNOWN_ATTRIBUTES.items() if cue and FIRST_PERSON.match(plain(sentence))}
    return next((key for key, cue in cues.items() if cue.search(plain(sentence))), "")
