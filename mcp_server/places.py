"""Telling apart places of the same name, by what follows it: "Portland, ME" or "Portland, Maine, USA"."""

import re
from typing import Any

import pycountry

Place = dict[str, Any]  # as Open-Meteo's geocoder gives it

_ALSO_CALLED = {"GB": ("uk", "britain", "great britain"), "US": ("america",), "AE": ("uae",)}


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
    by_code = pycountry.countries.get(alpha_2=place.get("country_code", ""))
    if country := by_code or pycountry.countries.get(name=place.get("country", "")):
        names += [country.alpha_2, country.alpha_3, country.name, getattr(country, "official_name", "")]
        names += _ALSO_CALLED.get(country.alpha_2, ())
        states: Any = pycountry.subdivisions.get(country_code=country.alpha_2) or ()  # type: ignore[no-untyped-call]
        names += [one.code.partition("-")[2] for one in states if one.name == place.get("admin1")]
    return set(map(_plain, names))


def _words(region: str) -> set[str]:
    """For "Maine USA" and "ME 04101"."""
    return {_plain(word) for word in region.split() if not word.isdigit()}


def _plain(name: str) -> str:
    """U.S.A. is USA, and 缅因州 is 缅因."""
    return re.sub("[省州市县縣]$", "", name.casefold().replace(".", ""))
