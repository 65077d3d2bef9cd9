"""Turns measured and forecast gains into sentences, the greatest first."""

from collections.abc import Iterable

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.diagnosed import Advice
from bvdesk.figures.wording import number, with_interval

LEAST_GAIN = 0.02  # of the error; less is not worth a change
MUCH = 0.1  # of the error
NEAR_CEILING = 1.15  # times the ceiling


def gain_sentence(change: str, verb: str, error: float, gain: Interval) -> str:
    return (
        f"{change} {verb} the error from {number(error)} to {number(max(0.0, error - gain.value))}: "
        f"by {with_interval(gain)}, or {gain.value / error:.0%}."
    )


def ranked(options: Iterable[Advice], error: Interval, ceiling: float | None) -> list[Advice]:
    """Those that clearly help, and then what the ceiling says. `ceiling` is in the error's own terms."""
    clear = [
        one for one in options if one.gain and one.gain.low > 0 and one.gain.value > LEAST_GAIN * error.value
    ]
    advice = sorted(clear, key=lambda one: -one.gain.value if one.gain else 0)
    has_cure = any(one.times is None or (one.gain and one.gain.value > MUCH * error.value) for one in clear)
    if ceiling is not None and 0 < error.value <= NEAR_CEILING * ceiling and not has_cure:
        sentence = (
            f"The error, {number(error.value)}, is about as low as any learner tried could get with these "
            "inputs. Better inputs are the likeliest way to lower it much."
        )
        advice.append(Advice(sentence=sentence))
    return advice or [
        Advice(sentence="Cannot tell from this table: no change that was tried clearly lowers the error.")
    ]
