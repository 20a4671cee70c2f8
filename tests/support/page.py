"""Helpers for the tests that drive the page. Importing this skips them where there is no Playwright."""

import threading

import pytest

from tests.support.model import say

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 700}


def pick(page, form, *agents):
    """These agents, and no others."""
    page.click(f"{form} .picker summary")
    for card in page.locator(f"{form} [name=agents]:checked:enabled").all()[::-1]:
        card.click()
    for agent in agents:
        page.click(f"{form} .picker [value='{agent}']")


def ask(page, prompt, agent="workspace"):
    expect(page.locator("#turns > div")).to_be_attached()
    pick(page, "#composer", agent)
    page.fill("#composer textarea", prompt)
    page.press("#composer textarea", "Enter")


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def held(text):
    """A reply for the model's script, and the event that lets it go."""
    release = threading.Event()
    return lambda body: (release.wait(30), say(text))[1], release
