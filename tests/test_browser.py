import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright

import washa as api
from washa.turns import Turns

pytestmark = pytest.mark.browser


@pytest.fixture
def page():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1200, "height": 1000})


@pytest.mark.parametrize("embed_audio", [False, True])
def test_a_click_on_a_turn_seeks_the_audio(page, examples, tmp_path, embed_audio):
    turns = Turns.of([(0.5, 16, "a"), (42.5, 60, "b")])
    page.goto(api.write_index(turns, examples.meeting, tmp_path / "out", embed_audio=embed_audio).as_uri())
    page.locator(".turn").last.click()
    page.wait_for_function("document.querySelector('audio').currentTime > 42.6")
    assert page.evaluate("document.querySelector('audio').currentTime") < 50


@pytest.fixture
def lab(tmp_path):
    """Start `washa lab`, and return the address of a notebook in it."""
    environment = os.environ | {name: str(tmp_path / name) for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR")}
    (settings := tmp_path / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension").mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text(
        '{"windowingMode": "none"}'
    )  # so that every cell is on the page
    options = [
        "--no-browser",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        *["--allow-root"] * (os.geteuid() == 0),
    ]
    offline = "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"
    with subprocess.Popen(
        [sys.executable, "-m", "washa", "lab", tmp_path / "lab", *options, *offline], env=environment
    ) as process:
        try:
            deadline = time.monotonic() + 90
            while not list(tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")) and time.monotonic() < deadline:
                time.sleep(0.5)
            time.sleep(1)
            server = json.loads(next(tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_text())
            yield lambda name: f"{server['url']}lab/tree/{name}?token={server['token']}"
        finally:
            process.terminate()


def test_a_slider_redraws_its_figure_in_jupyterlab(page, lab):
    page.goto(lab("01_f0_extraction.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'", timeout=90_000
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(page.get_by_text("For real speech:")).to_be_visible(timeout=300_000)
    picture = page.locator(".jp-Cell:has(.widget-slider) img")
    before = picture.get_attribute("src")
    page.locator(".widget-slider .noUi-handle").press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=20_000)
    expect(page.locator(".widget-slider .widget-readout")).to_have_text("-5")
