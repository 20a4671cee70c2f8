"""A saved web page: its own text, without the site's menus or the addresses of its links."""

import codecs
import re
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from runtime.text.decoding import encoding_of

_NOT_SHOWN = "nav, template, dialog, [hidden], [role=navigation], [role=search], [role=menu], [role=menubar]"
_AROUND_THE_TEXT = "header, footer, [role=banner], [role=contentinfo]"
_AS_BROWSERS_READ = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "iso8859-1": "cp1252"}
_LONGEST_MENU_ITEM = 30


def as_declared(data: bytes) -> bytes:
    """In UTF-8, if the page names another encoding. A page that was saved again as Unicode often keeps a false one."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    if declared and not declared.startswith("utf") and not encoding_of(data).startswith("utf"):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared).name
            return data.decode(_AS_BROWSERS_READ.get(name, name)).encode("utf-8-sig")
    return data


def keep_main_text(soup: BeautifulSoup) -> None:
    """Only what the page itself marks as not its text is dropped, and lists of short links. In doubt, it stays."""
    title, main = soup.h1, soup.select("main, [role=main]")
    if main and soup.body and any(part.get_text(strip=True) for part in main):
        outermost = [part for part in main if not any(other is parent for parent in part.parents for other in main)]
        soup.body.clear()
        soup.body.extend(outermost)
    around = [part for part in soup.select(_AROUND_THE_TEXT) if not part.find_parent(["article", "main", "section"])]
    menus = [part for part in soup(["ul", "ol", "div", "aside", "td", "p"]) if _is_a_menu(part)]
    for part in [*soup.select(_NOT_SHOWN), *around, *menus]:
        part.extract()
    if title and soup.body and not soup.h1:
        soup.body.insert(0, title)
    for link in soup("a"):
        link.unwrap()
    for picture in soup("img"):
        picture.replace_with(str(picture.get("alt") or ""))


def _is_a_menu(part: Tag) -> bool:
    links = [link.get_text(strip=True) for link in part("a", href=True, limit=200)]
    if len(links) < 3 or max(map(len, links)) > _LONGEST_MENU_ITEM:
        return False
    is_called_one = re.search("nav|menu|breadcrumb|sidebar|footer", f"{part.get('class')} {part.get('id')}", re.I)
    if not is_called_one and part.find_parent(["article", "main", "table"]):
        return False
    return len(re.sub(r"\W", "", "".join(links))) >= 0.9 * len(re.sub(r"\W", "", part.get_text()))
