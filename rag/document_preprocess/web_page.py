"""A saved web page: its own text, without the site's menus or the addresses of its links."""

import re

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from runtime.i18n import t

_MENUS = "nav, [role=navigation], [role=search], [role=menu], [role=menubar]"
_HIDDEN = "template, dialog:not([open]), [hidden]:not([hidden=until-found])"
_AROUND_THE_TEXT = "header:not(:has(p)), footer, [role=banner]:not(:has(p)), [role=contentinfo]"
_CALLED_A_MENU = re.compile(r"(?<![a-z])(nav(bar|igation)?|menu(bar)?|breadcrumbs?|sidebar|footer)(?![a-z])", re.I)
_LONGEST_MENU_ITEM = 24  # bytes, so 8 Chinese characters
_WORTH_A_WARNING = 200  # characters


def declared_encoding(data: bytes) -> str | None:
    return EncodingDetector.find_declared_encoding(data, is_html=True)


def keep_main_text(soup: BeautifulSoup) -> str:
    """Drops what the page marks as not its text, and menus. In doubt a part stays. Returns any warning."""
    title, within = soup.h1, ["article", "main", "section", "blockquote", "figure"]
    around = [part for part in soup.select(_AROUND_THE_TEXT) if not part.find_parent(within)]
    unseen = soup(style=re.compile(r"display\s*:\s*none"))
    for part in [*soup.select(f"{_MENUS}, {_HIDDEN}"), *around, *(one for one in unseen if one.name == "span")]:
        part.extract()
    first_text = soup.find(["p", "h1", "h2", "h3"])
    above_the_text = set(map(id, first_text.find_all_previous())) if first_text else set()
    for part in [one for one in soup(["ul", "ol", "div", "aside", "td"]) if _is_a_menu(one, id(one) in above_the_text)]:
        part.clear()
    dropped = _all_but_the_main_part(soup)
    if title and soup.body and not soup.h1:
        soup.body.insert(0, title)
    for link in soup("a"):
        link.name = "span"
    for picture in soup("img"):
        picture.replace_with(str(picture.get("alt") or ""))
    return t("text outside the page's main part is left out") if dropped > _WORTH_A_WARNING else ""


def _all_but_the_main_part(soup: BeautifulSoup) -> int:
    """Returns how many characters are dropped, links aside."""
    main = soup.select("main, [role=main]")
    if not (soup.body and any(part.get_text(strip=True) for part in main)):
        return 0
    kept = soup.select("main, [role=main], [role=alert]")
    outermost = [part.extract() for part in [one for one in kept if not set(map(id, one.parents)) & set(map(id, kept))]]
    dropped = len(soup.body.get_text(strip=True)) - sum(len(link.get_text(strip=True)) for link in soup("a"))
    soup.body.clear()
    soup.body.extend(outermost)
    return dropped


def _is_a_menu(part: Tag, is_above_the_text: bool) -> bool:
    """A list of links further down may be a reading list, so there it has to be called a menu."""
    is_called_one = _CALLED_A_MENU.search(f"{part.get('class')} {part.get('id')}")
    if not (is_called_one or is_above_the_text):
        return False
    links = [link.get_text(strip=True) for link in part("a", href=True, limit=200)]
    if len(links) < 3 or (not is_called_one and max(len(link.encode()) for link in links) > _LONGEST_MENU_ITEM):
        return False
    return len(re.sub(r"\W", "", "".join(links))) >= 0.9 * len(re.sub(r"\W", "", part.get_text()))
