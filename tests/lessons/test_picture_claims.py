"""What the dartboard and the map of complexity and size teach."""

import numpy as np

from bvdesk.figures.views.target import throws
from tests.lessons.runs import by_learner, by_value, error, rows, variance


def off_centre(row):
    return np.hypot(*throws(row).mean(axis=0))


def scatter(row):
    return np.sqrt(throws(row).var(axis=0).sum())


def test_the_four_boards_show_the_four_mixes_of_bias_and_variance():
    cubic, neighbour, line, bumps = by_learner("dartboard").values()
    assert 4 * max(map(off_centre, (cubic, neighbour))) < min(map(off_centre, (line, bumps)))
    assert 1.5 * max(map(scatter, (cubic, line))) < min(map(scatter, (neighbour, bumps)))
    assert variance(neighbour) > 2 * max(variance(cubic), variance(line))


def test_with_the_degree_the_darts_first_walk_to_the_centre_and_then_spread():
    degree = by_value("dartboard", 2)
    assert off_centre(degree[0]) > off_centre(degree[1]) > 4 * off_centre(degree[3])
    assert scatter(degree[13]) > 1.5 * scatter(degree[3])


def test_the_best_tree_grows_with_the_data_and_its_error_falls():
    errors = np.array([error(row) for row in rows("complexity-and-size")]).reshape(8, -1)
    best = np.array([rows("complexity-and-size")[at].sweep_value for at in errors.argmin(axis=1)])
    assert (np.diff(best) >= 0).all()
    assert best[1] == 5 and best[-1] >= 20
    assert (np.diff(errors.min(axis=1)) < 0).all()
