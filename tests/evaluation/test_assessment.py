from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import brier_score_loss, roc_auc_score

from sabn_lib import InputError, assess, calibration_curve, decision_curve, make_outcome
from sabn_lib.encoding import censoring_weights
from sabn_lib.evaluation.assessment import estimates
from sabn_lib.evaluation.status import Status

HORIZON = 36.5


def answers(name):
    return pd.read_csv(Path(__file__).parent / "r_answers" / f"{name}.csv")


COHORT = answers("cohort")
OUTCOMES = {
    "single": make_outcome(COHORT["time"], COHORT["status"] == 1),
    "untied": make_outcome(COHORT["exact_time"], COHORT["status"] == 1, COHORT["status"] == 2),
    "competing": make_outcome(COHORT["time"], COHORT["status"] == 1, COHORT["status"] == 2),
}
Y, RISK = OUTCOMES["competing"], COHORT["poor"].to_numpy()


@pytest.mark.parametrize("row", list(answers("score").itertuples()), ids=lambda row: "-".join(row[1:4]))
def test_scores_and_intervals_agree_with_riskregression(row):
    name, _, other = row.model.partition(" less ")
    table = assess(OUTCOMES[row.outcome], COHORT[name], HORIZON, versus=COHORT[other] if other else None)
    ours = table.loc[row.metric]
    assert ours["estimate"] == pytest.approx(row.estimate, rel=1e-9)
    if row.metric != "ipa":  # R gives it no interval
        # R's influence function is approximate where times tie. Ours is exact, as a test below shows.
        tolerance = 1e-3 if row.outcome == "untied" else 5e-3
        assert ours["high"] - ours["low"] == pytest.approx(row.high - row.low, rel=tolerance)


@pytest.mark.parametrize("row", list(answers("calibration").itertuples()), ids=lambda row: row.outcome)
def test_observed_risk_and_slope_agree_with_r(row):
    y = OUTCOMES[row.outcome]
    table, status = assess(y, RISK, HORIZON)["estimate"], Status(y, HORIZON)
    assert table[["observed", "slope"]].tolist() == pytest.approx([row.risk, row.slope], rel=1e-6)
    assert status.mean(status.case).error == pytest.approx(row.error, rel=1e-3)
    by_site = assess(y, RISK, HORIZON, strata=COHORT["site"])
    assert by_site.loc["observed", "estimate"] == pytest.approx(row.risk_by_site)


@pytest.mark.parametrize("horizon", [36, HORIZON])
def test_risks_are_judged_with_the_weights_that_a_classifier_is_fitted_with(horizon):
    np.testing.assert_allclose(Status(Y, horizon).weights, censoring_weights(Y, horizon))


def test_net_benefit_agrees_with_dcurves_and_with_r_under_competing_events():
    theirs = answers("net_benefit")
    for model in ["good", "poor"]:
        curve = decision_curve(OUTCOMES["single"], COHORT[model], HORIZON, theirs["threshold"])
        np.testing.assert_allclose(curve[["net_benefit", "treat_all"]], theirs[[model, "all"]], rtol=1e-9)
    theirs = answers("net_benefit_competing")
    curve = decision_curve(Y, RISK, HORIZON, theirs["threshold"])
    np.testing.assert_allclose(curve["net_benefit"], theirs["net_benefit"], rtol=1e-9)


def test_six_patients_by_hand():
    # The patient censored at 2 hands their weight to the three followed longer, who count 4/3 each. The event
    # at 2 comes first, and keeps a weight of 1. The event and the censoring at the horizon are both known.
    y = make_outcome([5, 2, 1, 2, 9, 5], [0, 1, 0, 0, 0, 1], competing=[0, 0, 1, 0, 0, 0])
    table = assess(y, [0.2, 0.8, 0.5, 0.9, 0.1, 0.5], horizon=5)["estimate"]
    brier = (0.04 + 0.25 + 4 / 3 * (0.04 + 0.01 + 0.25)) / 6
    assert table["observed"] == pytest.approx(7 / 18)
    assert table["brier"] == pytest.approx(brier)
    assert table["ipa"] == pytest.approx(1 - brier / (7 / 18 * 11 / 18))
    assert table["auc"] == pytest.approx(1 - (4 / 3 * 1 / 2) / (7 / 3 * 11 / 3))


def test_a_study_that_ends_at_the_horizon_is_an_ordinary_binary_one():
    happened = Y["time"] <= 30
    table = assess(make_outcome(np.minimum(Y["time"], 30), happened), RISK, 30)
    assert table.loc["auc", "estimate"] == pytest.approx(roc_auc_score(happened, RISK))
    assert table.loc["brier", "estimate"] == pytest.approx(brier_score_loss(happened, RISK))
    wilson = binomtest(happened.sum(), len(Y)).proportion_ci(method="wilson")
    assert table.loc["observed", ["low", "high"]].tolist() == pytest.approx(list(wilson))


@pytest.mark.parametrize("strata", [None, COHORT["site"].to_numpy()], ids=["together", "by site"])
def test_each_influence_is_what_one_more_such_patient_would_do(strata):
    def with_rows(rows):
        return estimates(Status(Y[rows], HORIZON, None if strata is None else strata[rows]), RISK[rows])

    everyone = np.tile(np.arange(len(Y)), 10)
    before = with_rows(everyone)
    for patient in COHORT.groupby(["status", COHORT["time"] > HORIZON]).head(1).index:
        for name, after in with_rows(np.r_[everyone, patient]).items():
            moved = (after.value - before[name].value) * len(everyone)
            assert moved == pytest.approx(before[name].influence[patient], abs=0.02), name


def test_strata_remove_the_bias_of_censoring_that_depends_on_prognosis():
    random = np.random.default_rng(0)
    rate = np.exp(random.normal(size=40_000)) / 80
    death, lost = random.exponential(1 / rate), random.exponential(1 / np.minimum(2 * rate, 0.05))
    y, risk = make_outcome(np.minimum(death, lost), death <= lost), -np.expm1(-rate * 36)
    truth = np.mean(death <= 36)
    assert assess(y, risk, 36).loc["observed", "high"] < truth - 0.01
    assert assess(y, risk, 36, strata=pd.qcut(risk, 10)).iloc[0, 0] == pytest.approx(truth, abs=0.008)
    benefit = decision_curve(y, risk, 36, 0.2, strata=pd.qcut(risk, 10)).loc[0.2, "net_benefit"]
    assert benefit == pytest.approx(np.mean((risk >= 0.2) * ((death <= 36) - 0.2)) / 0.8, abs=0.008)


def test_the_slope_halves_when_the_log_odds_double():
    slopes = [assess(Y, risk, HORIZON).loc["slope"] for risk in (RISK, expit(2 * logit(RISK)))]
    np.testing.assert_allclose(slopes[0], 2 * slopes[1], rtol=1e-6)


def test_one_risk_for_all_has_no_slope_and_no_skill():
    observed = assess(Y, RISK, HORIZON).loc["observed", "estimate"]
    table = assess(Y, np.full(len(Y), observed), HORIZON)["estimate"]
    assert np.isnan(table["slope"])
    assert table[["ipa", "auc"]].tolist() == pytest.approx([0, 0.5])
    assert len(calibration_curve(Y, np.full(len(Y), observed), HORIZON)) == 1


def test_certain_predictions_are_scored():
    assert np.isfinite(assess(Y, RISK.round(1), HORIZON)).all(axis=None)
    perfect = assess(Y, Y["event"] & (Y["time"] <= HORIZON), HORIZON)["estimate"]
    assert perfect[["brier", "ipa", "auc"]].tolist() == pytest.approx([0, 1, 1])


def test_a_calibration_group_may_lack_events_or_follow_up():
    y = make_outcome([9, 9, 9, 1, 9, 9, 1, 2, 3], [0, 0, 0, 1, 0, 0, 1, 0, 0])
    risk = np.arange(1, 10) / 10
    curve = calibration_curve(y, risk, 5)
    np.testing.assert_allclose(curve[["predicted", "observed"]], [[0.2, 0], [0.5, 1 / 3], [0.8, np.nan]])
    assert curve.loc[1, "high"] == pytest.approx(binomtest(0, 3).proportion_ci(method="wilson").high)
    np.testing.assert_array_equal(decision_curve(y, risk, 5, [0.7, 0.95])["net_benefit"], [np.nan, 0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"risk": 100 * RISK}, "Divide percentages"),
        ({"risk": RISK[1:]}, "one value for each of the 800"),
        ({"risk": np.r_[np.nan, RISK[1:]]}, "rows 0"),
        ({"versus": ["high"] * 800}, "versus is missing or not a number"),
        ({"horizon": 500}, "beyond the longest"),
        ({"horizon": 0.5}, "before the first event"),
        ({"horizon": "36"}, "must be a number"),
        ({"strata": [None] * 800}, "one label"),
        ({"strata": Y["time"] < 20}, "follow-up runs out"),
        ({"y": make_outcome(np.ones(800), np.ones(800)), "horizon": 1}, "event-free"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        assess(**{"y": Y, "risk": RISK, "horizon": HORIZON} | change)


def test_bad_options_of_the_curves_are_named():
    with pytest.raises(InputError, match="Thresholds must be chances"):
        decision_curve(Y, RISK, HORIZON, [10, 20])
    with pytest.raises(InputError, match="n_groups"):
        calibration_curve(Y, RISK, HORIZON, 0)


def test_held_out_risks_of_like_patients_are_one_group_of_the_calibration_curve():
    random = np.random.default_rng(0)
    high = np.arange(2000) < 1000
    died = random.random(2000) < np.where(high, 0.6, 0.2)
    others = np.where(high, died[high].sum(), died[~high].sum()) - died  # each patient is left out in turn
    curve = calibration_curve(make_outcome(np.where(died, 1, 9), died), others / 999, 5)
    assert curve.patients.tolist() == [1000, 1000]
    assert curve.observed.to_numpy() == pytest.approx(curve.predicted.to_numpy())
