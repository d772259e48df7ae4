import os
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from harness import query
from judged import said, write

HOSTILE = (
    '<img src=x onerror="document.title=1"></textarea><script>document.title=1</script>{{7*7}}'
)
PAGES = ("/queue", "/users?until=2026-03-01", "/overview?until=2026-03-01", "/log", "/try")


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, site):
    """Signs a new moderator in. Any script error or blocked load fails the test."""
    contexts, complaints = [], []

    def sign_in(name, role="moderator", **options):
        site.account(name, role)
        contexts.append(browser.new_context(base_url=site.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        page.on("request", lambda r: r.url.startswith(site.url) or complaints.append(r.url))
        page.goto("/queue")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(site.password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/queue")
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert complaints == []


def press(page, key, shows):
    page.keyboard.press(key)
    if shows:
        expect(page.locator(".message")).to_have_text(shows)
    else:
        expect(page.locator("#case")).to_have_count(0)


def test_two_moderators_work_the_queue_by_keyboard(visit, site):
    raid = [said("vile", f"r{n}", f"u{n}") for n in range(3)]
    write(site.engine, [said("menace"), *raid, said("harsh", "m2", judged_as="rude")])
    mia, ned = visit("mia"), visit("ned")
    press(mia, "n", "menace")
    press(ned, "n", "vile")
    expect(ned.locator("#raid")).to_contain_text("3 copies from 3 accounts")
    press(mia, "a", "harsh")
    press(mia, "u", "menace")
    press(mia, "s", "harsh")
    press(mia, "u", "menace")
    mia.keyboard.press("t")
    mia.keyboard.type("a real address")  # these letters are shortcuts too
    mia.keyboard.press("Enter")
    press(mia, "e", "harsh")
    mia.reload()
    expect(mia.locator(".message")).to_have_text("harsh")
    press(ned, "r", None)
    expect(ned.locator("#outcome")).to_have_text("Removed 3 messages.")

    write(site.engine, [said("rude", "m2", edited=1)])
    press(mia, "r", "rude")
    expect(mia.locator("#outcome")).to_contain_text("edited after you claimed it")
    query(site.engine, "UPDATE leases SET expires_at = now()")
    press(ned, "n", "rude")
    press(mia, "a", None)
    expect(mia.locator("#outcome")).to_contain_text("taken over")
    press(ned, "r", None)
    assert query(site.engine, "SELECT moderator, action, note FROM decisions ORDER BY id") == [
        ("mia", "allow", None),
        ("mia", "undo", None),
        ("mia", "escalate", "a real address"),
        ("ned", "remove", None),
        ("ned", "remove", None),
    ]


def test_a_held_key_or_a_second_press_decides_nothing_unseen(visit, site):
    write(site.engine, [said("menace"), said("vile", "m2"), said("rude", "m3")])
    page = visit("mia")
    press(page, "n", "menace")
    page.keyboard.down("r")
    expect(page.locator(".message")).to_have_text("vile")
    page.keyboard.down("r")
    page.evaluate("for (const _ of 'ab') document.querySelector('[value=allow]').click()")
    expect(page.locator(".message")).to_have_text("rude")
    assert query(site.engine, "SELECT action FROM decisions ORDER BY id") == [
        ("remove",),
        ("allow",),
    ]


def test_hostile_text_is_text_on_every_page_and_none_overflows_a_phone(visit, site):
    text = f"{HOSTILE} {'w' * 300}"
    write(site.engine, [said(text, HOSTILE, HOSTILE, judged_as="vile", channel=HOSTILE)])
    write(site.engine, [said(f"{text}!", "m2", HOSTILE, judged_as="rude")])
    page = visit("mia", viewport={"width": 380, "height": 800})

    def check():
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    press(page, "n", text)
    check()
    page.get_by_label("Note").fill(HOSTILE)
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#outcome")).to_contain_text("Removed")
    page.locator("#case .user").first.click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    check()
    for path in PAGES:
        page.goto(path)
        check()
    page.get_by_label("A message").fill(text)
    expect(page.locator(".message")).to_have_text(text)
    check()


def test_abuse_is_blurred_until_revealed_unless_the_moderator_prefers_not(visit, site):
    write(site.engine, [said("vile"), said("rude", "m2")])
    page = visit("mia")
    veiled = page.locator(".message .veiled")
    press(page, "n", "vile")
    expect(veiled).not_to_have_css("filter", "none")
    page.keyboard.press("v")
    expect(veiled).to_have_css("filter", "none")
    press(page, "r", "rude")
    expect(veiled).not_to_have_css("filter", "none")
    page.locator(".account summary").click()
    page.get_by_role("button", name="Show abuse unblurred").click()
    expect(veiled).to_have_css("filter", "none")


def test_try_it_marks_the_abuse_and_shows_the_warning_in_its_language(visit):
    page = visit("lead", "viewer")
    assert page.get_by_role("button", name="Review the next").count() == 0
    page.goto("/try")
    page.get_by_label("A message").fill("cállate ya, eres un 1mb3c1l y das asco")
    expect(page.locator(".levels [aria-current]")).to_contain_text("Este mensaje")
    expect(page.locator(".message mark").first).to_contain_text("1mb3c1l")
    expect(page.locator(".reading")).to_contain_text("symbols for letters")


def test_another_sites_script_can_call_perspective_with_a_key_and_nothing_else(visit, site):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    page = visit("mia").context.new_page()
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        Thread(target=other.serve_forever).start()
        page.goto(f"http://127.0.0.1:{other.server_port}")
        other.shutdown()
    call = "([url, options]) => fetch(url, options).then(answer => answer.status, () => 'blocked')"
    post = {
        "method": "POST",
        "headers": {"Content-Type": "application/json"},
        "body": '{"comment": {"text": "hi"}, "requestedAttributes": {"TOXICITY": {}}}',
    }
    analyze = f"{site.url}/v1alpha1/comments:analyze"
    assert page.evaluate(call, [f"{analyze}?key={site.key('scorer')}", post]) == 200
    for url, options in ((analyze, post), (f"{site.url}/api/v1/queue", {})):
        assert page.evaluate(call, [url, options | {"credentials": "include"}]) == "blocked"
