"""judge-web beside a Site, and a headless Chromium to look at it with."""

import http.client
import json
import os
import re
import shutil
from dataclasses import dataclass
from email.message import Message

from harness import PATIENCE, wait_until

TOKEN = "a-token-for-the-tests-only"


@dataclass
class Answer:
    status: int
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


class Web:
    """Starts judge-web on a free port. `token` is the content of the token file, or None."""

    def __init__(self, site, token=TOKEN + "\n", listen="127.0.0.1:0", **options):
        if token is not None:
            (site.folder / "token").write_bytes(token.encode())
            (site.folder / "token").chmod(0o640)
            site.configure(web={"token_file": "token"})
        (site.folder / "judge-web.out").write_text("")
        arguments = ("--listen", listen) if listen else ()
        self.process = site.spawn("judge-web", *arguments, **options)

        def ready():
            assert self.process.poll() is None, site.output("judge-web")
            return re.search(r"ready on (http://(.*):(\d+)/)", site.output("judge-web"))

        self.url, self.host, port = wait_until(ready, "judge-web to start").groups()
        self.port = int(port)

    def connect(self):
        return http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)

    def ask(self, path, token=None, method="GET", headers=(), body=None):
        connection = self.connect()
        credentials = {} if token is None else {"Authorization": f"Bearer {token}"}
        connection.request(method, path, body, {**credentials, **dict(headers)})
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        return answer

    def get(self, path, token=None):
        answer = self.ask(path, token)
        assert answer.status == 200, answer.body
        return answer.json()

    def metrics(self):
        lines = self.ask("/metrics").body.decode().splitlines()
        return {name: float(value) for name, value in (x.split() for x in lines if x[0] != "#")}


def start_chromium(profile):
    """Returns a Selenium driver, or None if Chromium or its driver is not installed."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        return None
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage"""
    for flag in [*flags.split(), f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


def emulate(browser, width, height, scheme="light", scale=1):
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
