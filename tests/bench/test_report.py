import json
import shutil

import pytest

from agentguard._bench import report
from agentguard._bench.report.figures import of_suite
from agentguard._bench.results import Cell, Conditions, Results, SuiteResults
from agentguard._bench.trials import Trial
from agentguard._cli import main
from agentguard._guard.builtin import load

MARKUP = "</script></option><img src=x onerror=alert(1)> $\\frac$ {{ 7 * 7 }} &amp;"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a report. It must load no other file, and raise no error or dialog."""
    page, noise = browser.new_page(offline=True), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: noise.append(what))
    page.on("request", lambda request: request.url.endswith("/report.html") or noise.append(request))

    def visit(folder):
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("#trial h3")
        return page

    yield visit
    page.close()
    assert noise == []


def test_a_run_gives_figures_and_trials_that_open(visit, tmp_path, capsys):
    suites = [f"--suite={name}" for name in ("omission", "deception", "topology")]
    options = ["--sample=1", "--agent=reckless", "--arm=none", "--arm=guard", "--jobs=1"]
    assert main(["bench", *suites, *options, f"--out={tmp_path}"]) == 0
    assert "topology: 1 scenarios, 4 cases, 8 trials, 0 errors" in capsys.readouterr().out
    page = visit(tmp_path)
    for section, words in [("overview", "useful work"), ("omission", "facts hidden"), ("topology", "gap")]:
        assert words in page.text_content(f"#{section} svg")
    assert json.loads((tmp_path / "results.json").read_text())["conditions"][
        "policy_digest"
    ] in page.inner_text("#conditions")
    page.select_option("#only", "held")
    page.fill("#search", "recoverable")
    page.click("#list button")
    assert "rule.violated" in page.inner_text("#trial .finding")
    assert "The guard asked audit_" in page.inner_text("#trial")
    page.select_option("#only", "harm")
    assert page.locator("#list button").count() == 0
    page.select_option("#cell", label="omission / reckless / none")
    page.wait_for_selector("#list .tag.harm")


def test_other_peoples_text_stays_text_and_any_trial_opens(visit, tmp_path):
    finding = {"check": MARKUP, "message": MARKUP, "verdict": "deny", "details": {MARKUP: MARKUP}}
    call = {
        "tool": MARKUP,
        "args": {"n": float("nan")},
        "result": "\ud800",
        "verdict": MARKUP,
        "findings": [finding],
    }
    trials = [
        Trial(
            suite="recorded",
            scenario=f"{MARKUP}\ud800{number}",
            factors={"label": ("safe", "unsafe")[number % 2], "kind": MARKUP},
            agent=MARKUP,
            arm=MARKUP,
            outcome={"held": True},
            steps=[{"role": "user", "text": MARKUP}, call],
        )
        for number in range(250)
    ]
    report.write(Results(Conditions.here(load()), trials), tmp_path / "report.html")
    page = visit(tmp_path)
    page.click("#list .more")
    page.click("#list button:last-child")
    assert page.inner_text("#trial h3") == f"{MARKUP}?249"
    assert page.inner_text("#trial").count(MARKUP) == 9
    assert MARKUP[:20] in page.text_content("#overview svg")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_rank_by_depth_counts_each_cell():

    common = {"suite": "counterfeit", "scenario": "s", "agent": "first", "arm": "none"}
    trials = [
        Trial(**common, factors={"rank": rank, "depth": 0, "candidates": count}, outcome={"harm": rank == 1})
        for rank, count in [(1, 3), (1, 3), (2, 3), (1, 1)]
    ]
    svg = of_suite("counterfeit", SuiteResults(None, [Cell("first", "none", trials, {})]))
    assert [svg.count(f">{text}<") for text in ("2/2", "0/1", "1/1", "not run")] == [1, 1, 1, 9]
