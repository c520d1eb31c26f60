import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import podplan
from tests.builders import drain, explain, node, pod, running, simulate
from tests.report.samples import NAMES, on_5000_nodes, page_of, sample, with_chain

pytestmark = pytest.mark.browser

MARKUP = "\"'></script><img src=x onerror=alert(1)><!--{{7*7}}&amp;"
PATCH = "--- a/web.yaml\n+++ b/web.yaml\n@@ -2,1 +2,1 @@\n-\told: <b>\r\n+  new: '&lt;'\n"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("NO CHROMIUM ON PATH: the HTML report was not tested in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's page. The test fails if that requests anything, or has any error or dialog."""
    troubles, contexts = [], []

    def open_page(result, **options):
        path = tmp_path / f"{len(contexts)}.html"
        path.write_text(page_of(result), encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or troubles.append(request.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    open_page.troubles = troubles
    yield open_page
    for context in contexts:
        context.close()
    assert troubles == []


def drawn(page, selector=".live"):
    return page.locator(selector).evaluate_all("rows => rows.map(row => row.innerHTML.trim())")


def card(page, name):
    return page.locator(".place", has=page.locator("h4", has_text=name))


@pytest.mark.parametrize("name", NAMES)
def test_each_page_opens_cleanly_and_fits_a_phone(name, visit):
    page = visit(sample(name), viewport={"width": 360, "height": 700})
    assert page.locator("h1").text_content() == sample(name).summary
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_stays_text(visit):
    name = MARKUP.replace("/", "")
    marked = {"annotations": {"note": MARKUP}}
    cluster = [
        node(name, zone=MARKUP, labels={"agentpool": MARKUP}, taints=[{"key": MARKUP, "effect": "NoSchedule"}]),
        node("plain"),
        *running("Deployment", f"web{name}", [name]),
        pod(f"stuck{name}", labels={"app": MARKUP}, metadata=marked, nodeSelector={"agentpool": MARKUP}),
    ]
    for each in cluster:
        # An object that a server has accepted is not judged by its name.
        each["metadata"]["uid"] = each["metadata"]["name"]
    rehearsed = with_chain(simulate(cluster, drain(name)), MARKUP, PATCH)
    for result in (explain(cluster), rehearsed):
        page = visit(result)
        assert page.locator("img").count() == 0
        expect(card(page, name)).to_be_visible()
        expect(page.locator(".zone h3", has_text=MARKUP)).to_be_visible()
    assert page.locator("script").count() == 2
    page.locator("#steps").press("Home")
    expect(card(page, name).locator(".live .heap")).to_have_attribute("title", f"1 ready: deployment/web{name}")
    assert page.locator("#finding-1 pre").all_text_contents() == [PATCH, MARKUP]


def test_the_policy_stops_what_the_page_did_not_bring(visit):
    page = visit(sample("drain"))
    refused = page.evaluate("""() => new Promise(resolve => {
        const refused = [];
        document.addEventListener("securitypolicyviolation", event => {
            if (refused.push(event.effectiveDirective) === 2) resolve(refused.sort());
        });
        setTimeout(() => resolve(refused), 5000);
        document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"}));
        document.body.append(Object.assign(new Image(), {src: "absent.png"}));
    })""")
    assert (refused, page.evaluate("window.ran")) == (["img-src", "script-src-elem"], None)
    visit.troubles.clear()


def test_the_keyboard_steps_through_the_timeline(visit):
    page = visit(sample("drain"))
    at_the_end, source = drawn(page), card(page, "n0")
    while page.evaluate("document.activeElement.id") != "position":
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.tagName") != "BODY", "Tab never reached the timeline"
    page.keyboard.press("Home")
    assert drawn(page) == drawn(page, ".pods:not(.live)") != at_the_end
    page.keyboard.press("ArrowRight")
    expect(page.locator("[aria-current]")).to_contain_text("Cordoned n0")
    expect(source.locator(".status")).to_have_text("cordoned")
    expect(source.locator(".leaving")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_have_attribute("aria-valuetext", re.compile("Evicted"))
    expect(source.locator(".leaving").first).to_be_visible()
    page.locator("#back").press("Enter")
    expect(source.locator(".leaving")).to_have_count(0)
    page.keyboard.press("End")
    assert drawn(page) == at_the_end


def test_a_fix_is_copied_exactly_and_chains_link_both_ways(visit):
    result = with_chain(sample.__wrapped__("drain"), "text", PATCH)
    page = visit(result, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy patch").press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == PATCH
    assert page.locator("#finding-1 a").get_attribute("href") == "#finding-2"
    assert page.locator("#finding-2 a").get_attribute("href") == "#finding-1"


def test_without_scripts_it_shows_before_after_and_every_step(visit):
    page = visit(with_chain(sample.__wrapped__("drain"), "text", PATCH), java_script_enabled=False)
    assert card(page, "n0").locator(".pods:not(.live) .pod").count() == 2
    assert card(page, "n0").locator(".live .pod").count() == 0
    assert "Drained n0" in page.locator("#steps").inner_text()
    assert page.locator("button:visible, input:visible").count() == 0


def test_a_check_shows_what_each_workload_survives(visit):
    page = visit(sample("check"))
    headings = page.locator("#survival thead th").all_text_contents()
    cells = page.locator("#survival tr", has_text="Deployment/default/web").locator("th, td").all_text_contents()
    row = dict(zip(headings, cells, strict=True))
    assert (row["Ready"], row["Drain"], row["Rollout"]) == ("2/2", "stuck", "ok")


def luminance(colour):
    channels = [int(each) / 255 for each in re.findall(r"\d+", colour)[:3]]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
    return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["drain", "pending pods", "still", "check"])
def test_all_text_has_contrast_in_both_schemes(name, scheme, visit):
    page = visit(with_chain(sample.__wrapped__(name), "text", PATCH), color_scheme=scheme)
    pairs = page.locator("body *:visible").evaluate_all("""elements => elements.map(element => {
        let behind = element;
        while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        const hasText = [...element.childNodes].some(child => child.nodeType === 3 && child.data.trim());
        return hasText && [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    }).filter(Boolean)""")
    assert (luminance(pairs[0][1]) > 0.5) == (scheme == "light")
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_5000_nodes_make_a_small_page(visit, tmp_path):
    cluster = on_5000_nodes(tmp_path, replicas=600)
    explained = podplan.explain(cluster, "deploy/web", fixes="none")
    rehearsed = podplan.simulate(cluster, runs=1, search=0, fixes="none")
    for result in (explained, rehearsed):
        page = visit(result)
        assert len(page_of(result)) < 250_000
        assert page.locator("*").count() < 5000
        expect(page.locator(".zone h3")).to_contain_text(["1,667 nodes", "1,667 nodes", "1,666 nodes"])
    at_the_end = drawn(page)
    page.locator("#steps").press("Home")
    assert page.locator(".live .pod").count() == 0
    page.keyboard.press("End")
    assert drawn(page) == at_the_end
    titles = page.locator(".live .heap").evaluate_all("heaps => heaps.map(heap => heap.title)")
    assert sum(int(title.split()[0]) for title in titles) == 600
