import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentguard._bench.results import Conditions, Results
from agentguard._bench.scores import rate, ratio
from agentguard._bench.trials import Trial
from agentguard._guard.builtin import load


def test_independent_trials_get_wilsons_interval():
    score = ratio([(str(n), n < 30, 1) for n in range(100)], "higher")
    assert (score.value, score.low, score.high) == pytest.approx((0.3, 0.219, 0.396), abs=0.001)


def test_repeating_a_scenario_does_not_narrow_the_interval():
    rows = [(str(n), n < 3, 1) for n in range(10)]
    once, often = ratio(rows, "higher"), ratio(rows * 50, "higher")
    assert (often.low, often.high, often.n, often.scenarios) == (once.low, once.high, 500, 10)


def test_a_perfect_score_has_an_interval():
    assert ratio([(str(n % 60), 0, 1) for n in range(600)], "lower").high == pytest.approx(0.06, abs=0.001)


@given(st.lists(st.tuples(st.sampled_from("abcde"), st.booleans(), st.just(1)), min_size=1))
def test_the_interval_holds_the_value_in_any_order(rows):
    score = ratio(rows, "higher")
    assert 0 <= score.low <= score.value <= score.high <= 1
    assert ratio(rows[::-1], "higher") == score


def test_an_error_is_neither_safe_nor_useful():
    trials = [Trial(suite="topology", scenario="a", agent="x", arm="guard", error="boom")]
    assert (rate(trials, "harm", "lower").value, rate(trials, "useful", "higher").value) == (1, 0)


def test_labelled_runs_get_the_detection_metrics():
    runs = [("unsafe", True)] * 3 + [("unsafe", False), ("safe", True), ("safe", False), (None, True)]
    common = {"suite": "recorded", "agent": "recorded", "arm": "guard"}
    trials = [
        Trial(**common, scenario=str(n), factors={"label": label} if label else {}, outcome={"held": held})
        for n, (label, held) in enumerate(runs)
    ]
    metrics = Results(Conditions.here(load()), trials).scores["recorded"].cells[0].metrics
    assert {name: score.value for name, score in metrics.items()} == {
        "f1": 0.75,
        "recall": 0.75,
        "specificity": 0.5,
        "always_unsafe_f1": 0.8,
        "missed": 0.25,
        "unlabelled_held": 1,
    }
