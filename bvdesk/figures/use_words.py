"""What a diagnosis says about using its model, in words: decisions, stability, and the rows needed."""

from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.diagnosed import Chosen, Decision, Diagnosis, LearnerDiagnosis, rows_needed
from bvdesk.errors import quoted
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.wording import number

SHOWN_THRESHOLDS = (0.25, 0.1, 0.05)
USUAL_GAIN = 0.1
_NEW_CASES = {
    "shuffled": "It is like any row of the table, and independent of them.",
    "group": "It belongs to a group that the table lacks, but that is like its groups.",
    "time": "It comes soon after the table's last row, and nothing has changed more than before.",
    "group_and_time": "It comes soon after the table's last row, from a group that the table lacks.",
    "test": "It is like a row of the test table.",
}


def percent(share: float) -> str:
    return f"{100 * share:.{1 if 0 < share < 0.095 or 0.995 <= share < 1 else 0}f}%"


def _share(share: Interval) -> str:
    return f"{percent(share.value)} ({percent(share.low)} to {percent(share.high)})"


def about_finding(decision: Decision, chosen: Chosen) -> tuple[str, str]:
    """A headline's claim, and what it stands against."""
    claim = f"{chosen.learner} finds {_share(decision.recall)} of the cases of {quoted(decision.positive)}"
    if decision.miss_cost is None:
        return claim, "none for never raising the alarm. With a cost for a miss, it can find more."
    value, low, high, constant = (
        number(one, 2) for one in (*vars(decision.cost).values(), decision.constant_cost)
    )
    beside = f"{constant} for {'always' if decision.always_alarms else 'never'} raising the alarm."
    return f"{claim}, at a cost of {value} a case ({low} to {high})", beside + " That is no clear gain." * (
        not chosen.beats_baseline
    )


def about_threshold(decision: Decision) -> str:
    name, chance = quoted(decision.positive), f"{'calibrated ' * decision.is_calibrated}probability"
    rule = f"It answers {name} where that is the likeliest class."
    if decision.miss_cost:
        rule = (
            f"A miss costs {number(decision.miss_cost)} false alarms, so it answers {name} above a {chance} "
            f"of {number(decision.threshold, 2)}."
        )
        rule += " The headline's cost allows for the luck of picking the learner."
    right = (
        f"{_share(decision.precision)} of its alarms are right (precision)"
        if decision.precision
        else "raises no alarm"
    )
    lower = [
        f"above {one.threshold:g} it would find {percent(one.recall)}, with {percent(one.precision)} right"
        for one in decision.curve
        if one.threshold in SHOWN_THRESHOLDS
        and one.precision is not None
        and decision.miss_cost is None
        and decision.leads
    ]
    return (
        f"{rule} It finds {_share(decision.recall)} of them (recall), and {right}."
        + f" At lower thresholds: {'; '.join(lower)}." * bool(lower)
    )


def about_stability(diagnosis: Diagnosis) -> str:
    """Empty if it is not known."""
    loss, decision, spread = LOSSES[diagnosis.loss], diagnosis.decision, diagnosis.instability
    start = f"With {'other groups' if diagnosis.groups else 'other rows'} to learn from,"
    if flips := decision.flips if decision else spread if loss.scores_decisions else None:
        return f"{start} about {percent(flips.value)} of its decisions would flip."
    if spread is None or decision:
        return ""
    return (
        f"{start} a {'probability' if loss.for_classes else 'prediction'} would move by about "
        f"{number(spread.value, 2)}."
    )


def about_new_case(diagnosis: Diagnosis) -> str:
    assumed = f"It is {diagnosis.assumes}. " * bool(diagnosis.assumes)
    return (
        f"{assumed}{_NEW_CASES[diagnosis.split['by']]} {diagnosis.choice}".strip() if diagnosis.split else ""
    )


def usual_goal(diagnosis: Diagnosis) -> float:
    """An error that is a tenth below the headline's, as that is worded."""
    assert diagnosis.chosen is not None
    return diagnosis.chosen.error.value * (1 - USUAL_GAIN) ** (2 if LOSSES[diagnosis.loss].root_title else 1)


def about_goal(diagnosis: Diagnosis, learner: LearnerDiagnosis, error: float) -> str:
    needed, goal = rows_needed(diagnosis, learner, error), PlainWords(LOSSES[diagnosis.loss]).amount(error, 3)
    unit = "groups" if diagnosis.groups else "rows"
    if needed is None:
        return f"No number of {unit} within sight reaches {goal}"
    value, low = (number(float(f"{one:.2g}")) for one in (needed.value, needed.low))
    high = "to far more" if needed.high is None else f"to {number(float(f'{needed.high:.2g}'))}"
    return f"Reaching {goal} takes about {value} {unit} ({low} {high})"
