"""Signing in and out in Chromium and Firefox, through nginx with TLS on loopback."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from ..ports import free_port

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect

NGINX, OPENSSL = shutil.which("nginx"), shutil.which("openssl")
OFFICE = "?q=What is the office of Ada Okafor?"


@pytest.fixture(scope="module")
def proxied(serve, write_staff, tmp_path_factory):
    """With the very block that docs/web.md gives."""
    if not (NGINX and OPENSSL):
        pytest.skip("there is no nginx or no openssl on PATH")
    docs = (Path(__file__).parents[2] / "docs" / "web.md").read_text(encoding="utf-8")
    recipe = re.search(r"```nginx\n(.*?)```", docs, re.DOTALL)[1]
    folder = tmp_path_factory.mktemp("nginx")
    certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run([OPENSSL, *certify.split()], cwd=folder, check=True, capture_output=True)
    flags = ("--kb", write_staff(), "--url-prefix", "/kb", "--token", "sesame", "--allow-teaching")
    with serve(*flags) as (_, address):
        port = free_port()
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; "
            f"{' '.join(f'{kind}_temp_path {kind};' for kind in kinds)} "
            f"server {{ listen 127.0.0.1:{port} ssl; "
            "ssl_certificate cert.pem; ssl_certificate_key key.pem; "
            f"{recipe.replace('127.0.0.1:8000', urlsplit(address).netloc)} }} }}"
        )
        command = [NGINX, "-p", f"{folder}{os.sep}", "-c", "nginx.conf", "-e", "stderr"]
        with subprocess.Popen(command) as nginx:
            try:
                while not (folder / "nginx.pid").exists():  # written once it listens
                    assert nginx.poll() is None
                    time.sleep(0.02)
                yield f"https://127.0.0.1:{port}/kb/"
            finally:
                nginx.terminate()


def sign_in(page, token="sesame"):
    page.get_by_label("Access token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def go_back(page, earlier):
    """To a page that showed data, and must now ask for the token."""
    page.evaluate("void setTimeout(() => history.back(), 50)")  # once this call has returned
    expect(page).to_have_url(re.compile(earlier))
    expect(page.get_by_label("Access token")).to_be_visible()


def test_the_reverse_proxy_recipe(page, proxied):
    replies = []
    page.on("response", lambda reply: replies.append((reply.url, reply.status)))
    page.goto(proxied + OFFICE)
    for token, shown in (("wrong", "That is not the token"), ("sesame", "Lagos")):
        sign_in(page, token)
        expect(page.locator("main")).to_contain_text(shown)
    page.get_by_role("button", name="This reading is the right one").click()
    expect(page.get_by_role("status")).to_contain_text("Correction saved")
    page.get_by_role("combobox").fill("Cle")
    expect(page.get_by_role("option")).to_contain_text("Cleo Marsh")
    assert page.request.get(f"{proxied}openapi.json").json()["servers"] == [{"url": "/kb"}]
    assert all(url.startswith(proxied) and status <= 401 for url, status in replies), replies
    assert page.request.get(f"{proxied}open").status == 403


def test_after_signing_out_back_shows_nothing_and_the_cookie_is_void(sized, proxied):
    sized.goto(f"{proxied}sign-in")
    sign_in(sized)
    expect(sized.get_by_role("combobox")).to_be_visible()
    (cookie,) = sized.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"]
    sized.goto(proxied + OFFICE)
    sized.get_by_role("link", name="Browse").click()
    sized.get_by_role("button", name="Sign out").click()
    expect(sized.get_by_label("Access token")).to_be_visible()
    for earlier in ("overview", "office"):
        go_back(sized, earlier)
    sized.context.add_cookies([cookie])
    assert sized.goto(proxied + OFFICE).status == 401


def test_two_servers_on_one_host_share_no_cookie(page, make_app, staff, host):
    sites = [host(make_app(staff, token="sesame")) for _ in range(2)]
    for site in sites:
        assert page.goto(site).status == 401
        sign_in(page)
        expect(page.get_by_role("combobox")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Access token")).to_be_visible()
    assert [page.goto(site).status for site in sites] == [200, 401]


@pytest.fixture
def firefox(tmp_path):
    """Through Mozilla's own driver, since Playwright needs commands that Firefox ESR lacks."""
    driver = pytest.importorskip("marionette_driver.marionette", reason="no marionette-driver")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    log = str(tmp_path / "firefox.log")
    browser = driver.Marionette(
        bin=program, port=free_port(), headless=True, prefs=offline, gecko_log=log
    )
    try:
        browser.start_session({"acceptInsecureCerts": True, "timeouts": {"implicit": 30_000}})
        yield browser
    finally:
        browser.cleanup()


def test_signing_in_and_out_in_firefox(firefox, proxied):
    def find(selector):
        return firefox.find_element("css selector", selector)

    firefox.navigate(proxied + OFFICE)
    find("[name=token]").send_keys("sesame")
    find("main button").click()
    assert find("#answers").text == "Lagos"
    find("#sign-out button").click()
    find("[name=token]")
    firefox.go_back()
    assert find("[name=token]").is_displayed()
    assert "office" in firefox.get_url() and "Lagos" not in firefox.page_source
