import shlex
import shutil

import pytest
from playwright.sync_api import sync_playwright

import augkit
from augkit.store.manifest import read_manifest
from tests.report.sounds import AWKWARD_NAMES
from tests.sets import class_folders

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[*_OFFLINE, "--disable-gpu", "--no-first-run"]
        )


def opened(browser, path, width):
    """The page, once it has loaded whole from one file and fits the window."""
    page, requests, complaints = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "dialog", "pageerror"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(path.as_uri())
    assert len([url for url in requests if not url.startswith("data:")]) == 1
    assert not complaints
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.width > 280)")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    return page


@pytest.mark.parametrize("width", [1280, 360])
def test_leads_with_the_leak_and_keeps_names_as_text(browser, troubled, troubled_page, width):
    page = opened(browser, troubled_page, width)
    first = page.locator(".findings h3").first
    assert first.inner_text().startswith("Leakage")
    assert first.bounding_box()["y"] < 700
    assert page.locator("h1").inner_text() == "moved <i>"
    assert page.locator(".classes tbody th").all_inner_texts() == list(AWKWARD_NAMES)
    assert page.locator("script, img:not([src^='data:']), td b, h1 i").count() == 0
    assert shlex.split(page.locator("#command").inner_text()) == read_manifest(troubled)["command"]

    parent, child = (page.locator(".family img").nth(number).bounding_box() for number in (0, 1))
    assert parent["y" if width > 1000 else "x"] == pytest.approx(child["y" if width > 1000 else "x"], abs=1)


def test_200_classes_in_folds_stay_short_and_can_all_be_reached(browser, many_classes):
    path = augkit.write_report(many_classes)
    for width in (1280, 360):
        page = opened(browser, path, width)
        assert page.locator("#classes").bounding_box()["height"] < 1500
        last_fold = page.locator("details.split").nth(2)
        assert last_fold.locator("tbody tr").count() == 200
        assert not last_fold.locator("tbody tr").last.is_visible()
        last_fold.locator("summary").click()
        assert last_fold.locator("tbody tr").last.is_visible()


def test_the_clips_of_a_waveform_set_play(browser, tmp_path):
    source = class_folders(tmp_path / "in", seconds=0.5, a=4, b=3)
    augkit.balance(source, tmp_path / "set", target=4, folds=2, features="waveform", method="auto", workers=1)
    page = opened(browser, augkit.write_report(tmp_path / "set"), 360)
    seconds = page.locator("audio").first.evaluate(
        """audio => new Promise((done, failed) => {
            Object.assign(audio, {onloadedmetadata: () => done(audio.duration), onerror: failed})
            audio.preload = "auto"
            audio.load()
        })"""
    )
    assert seconds == pytest.approx(0.5)
