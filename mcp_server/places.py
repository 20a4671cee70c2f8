"""Telling apart places of the same name, by what follows it: "Portland, ME" or "Portland, Maine, USA"."""

import re
from typing import Any

Place = dict[str, Any]  # as Open-Meteo's geocoder gives it

_ALSO_CALLED = {"GB": ("uk", "britain", "great britain"), "US": ("usa", "america"), "AE": ("uae",)}
_POSTAL_CODES = """Alabama AL, Alaska AK, Arizona AZ, Arkansas AR, California CA, Colorado CO, Connecticut CT,
Delaware DE, District of Columbia DC, Florida FL, Georgia GA, Hawaii HI, Idaho ID, Illinois IL, Indiana IN, Iowa IA,
Kansas KS, Kentucky KY, Louisiana LA, Maine ME, Maryland MD, Massachusetts MA, Michigan MI, Minnesota MN,
Mississippi MS, Missouri MO, Montana MT, Nebraska NE, Nevada NV, New Hampshire NH, New Jersey NJ, New Mexico NM,
New York NY, North Carolina NC, North Dakota ND, Ohio OH, Oklahoma OK, Oregon OR, Pennsylvania PA, Rhode Island RI,
South Carolina SC, South Dakota SD, Tennessee TN, Texas TX, Utah UT, Vermont VT, Virginia VA, Washington WA,
West Virginia WV, Wisconsin WI, Wyoming WY, Alberta AB, British Columbia BC, Manitoba MB, New Brunswick NB,
Nova Scotia NS, Ontario ON, Quebec QC, Saskatchewan SK, New South Wales NSW, Queensland QLD, South Australia SA,
Tasmania TAS, Victoria VIC, Western Australia WA"""
_CODE_OF = dict(entry.strip().rsplit(" ", 1) for entry in _POSTAL_CODES.split(","))


def split_place(written: str) -> tuple[str, list[str]]:
    name, *regions = (part.strip() for part in re.split("[,，、]", written))
    return name, list(filter(None, regions))


def best_place(places: list[Place], regions: list[str]) -> tuple[Place, list[str]]:
    """The first place that lies in the most of `regions`, and those that it does not lie in."""

    def unmatched(place: Place) -> list[str]:
        names = _names_around(place)
        return [region for region in regions if _plain(region) not in names and not _words(region) <= names]

    place = min(places, key=lambda place: len(unmatched(place)))
    return place, unmatched(place)


def _names_around(place: Place) -> set[str]:
    names = [str(place.get(key, "")) for key in ("country", "country_code", "admin1", "admin2", "admin3")]
    names += [*_ALSO_CALLED.get(place.get("country_code", ""), ()), _CODE_OF.get(place.get("admin1", ""), "")]
    return set(map(_plain, names))


def _words(region: str) -> set[str]:
    """For "Maine USA" and "ME 04101"."""
    return {_plain(word) for word in region.split() if not word.isdigit()}


def _plain(name: str) -> str:
    """U.S.A. is USA, and 缅因州 is 缅因."""
    return re.sub("[省州市县縣]$", "", name.casefold().replace(".", ""))
