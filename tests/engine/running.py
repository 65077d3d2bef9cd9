"""Short ways to plan and run an experiment that is given as keywords."""

from pathlib import Path

import numpy as np

from bvdesk.engine.driver import finish
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.fit import learner_seed
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.export.json_result import record
from bvdesk.problems.table_store import TableStore

INPUTS = Path(__file__).resolve().parents[1] / "tables" / "inputs"


def experiment(problem, *learners, **settings):
    """A problem or learner may be just its kind."""
    problem, *learners = ({"kind": one} if isinstance(one, str) else one for one in (problem, *learners))
    return {"problem": problem, "learners": learners, "learning_sets": 6, "test_size": 50} | settings


def sweep(parameter, *values):
    return {"parameter": parameter, "values": list(values)}


def plan_of(data, allowed=()):
    return make_plan(Experiment.parse(data), TableStore(), allowed)


def estimate_of(problem, *learners, workers=1, **settings):
    return finish(Run(plan_of(experiment(problem, *learners, **settings))), workers)


def row_of(problem, learner, **settings):
    return estimate_of(problem, learner, **settings).rows[0]


def values(row):
    return {name: term.value for name, term in row.terms.items()}


def digits(result):
    """The JSON rows of a result or an estimate, without their timings."""
    rows = (result.to_dict(pointwise=True) if hasattr(result, "to_dict") else record(result, True))["rows"]
    return [row | {"seconds": None} for row in rows]


def all_predictions(row, seed=0):
    """(sets, cases, outputs), by fitting each set alone. NaN where a case was not tested."""
    source = row.source
    predictions = np.full((row.sets, *source.truth.shape), np.nan)
    for number in range(row.sets):
        index, position = divmod(number, source.sets_per_round)
        played = source.round(index)
        draw, cases = played.draws[position], slice(None) if played.cases is None else played.cases
        fit = row.settings.fit(draw.data, learner_seed(seed, number))
        predictions[number, cases] = fit.predict(draw.test_x)[0]
    return predictions
