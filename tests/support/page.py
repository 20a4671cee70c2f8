"""Helpers for the tests that drive the page. Importing this skips them where there is no Playwright."""

import threading

import pytest

from tests.support.model import say

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"width": 360, "height": 700}


def ask(page, prompt, agent="workspace"):
    expect(page.locator("#turns > div")).to_be_attached()
    page.select_option("#composer select", agent)
    page.fill("#composer textarea", prompt)
    page.press("#composer textarea", "Enter")


def file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def held(text):
    """A reply for the model's script, and the event that lets it go."""
    release = threading.Event()
    return lambda body: (release.wait(30), say(text))[1], release
