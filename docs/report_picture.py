"""Take docs/report.png of the demo's report: python docs/report_picture.py demo/report.html"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(Path(sys.argv[1]).resolve().as_uri() + "#gene=MEIS1")
    page.wait_for_selector("#view circle")
    page.screenshot(path=Path(__file__).with_name("report.png"))
