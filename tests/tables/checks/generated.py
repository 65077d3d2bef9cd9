"""Tables with a known trap, and innocent ones that resemble them. The target is the last column."""

from dataclasses import dataclass, field

import numpy as np
import pandas

from bvdesk.tables.dataset import choose


@dataclass
class Case:
    """A table, with what an honest answer must allow for."""

    columns: dict
    units: np.ndarray | None = None  # equal for rows that must stay together
    times: np.ndarray | None = None  # in whose order models must learn
    leaks: tuple = ()
    gaps: dict = field(default_factory=dict)  # by column, the rows that are truly missing
    codes: tuple = ()
    real_rows: int = 0  # so many of the first rows were not made up

    def text(self):
        return pandas.DataFrame(self.columns).round(5).to_csv(index=False)

    def is_honest(self, dataset):
        groups, times = dataset.design.structure.groups, dataset.design.structure.times
        x = dict(zip(dataset.input_names, dataset.x.T, strict=True))
        categories = dict(zip(dataset.input_names, dataset.categories, strict=True))
        if self.real_rows:
            return dataset.table_rows is not None and np.mean(dataset.table_rows >= self.real_rows) < 0.05
        if self.units is not None:
            if groups is None:
                return False
            with_most = pandas.Series(groups).groupby(self.units).agg(lambda own: own.value_counts().max())
            return with_most.sum() >= 0.9 * len(groups)
        if self.times is not None:
            return times is not None and np.corrcoef(times, self.times)[0, 1] > 0.98
        return (
            not x.keys() & set(self.leaks)
            and all((np.isnan(x[name]) == rows).all() for name, rows in self.gaps.items())
            and all(categories[name] for name in self.codes)
        )


def answers(table, choices):
    """The dataset of each answer that is given, the main one first."""
    main = choose(table, choices)
    return [main, *(choose(table, choices.amended(other.settings)) for other in main.verdict.others)]


def inputs(x):
    return {f"v{at}": column for at, column in enumerate(x.T, 1)}


def normal(rng, rows):
    return rng.normal(size=(rows, rng.integers(3, 9)))


def shuffled(rng, case):
    order = rng.permutation(len(next(iter(case.columns.values()))))
    moved = {key: None if (own := getattr(case, key)) is None else own[order] for key in ("units", "times")}
    return Case({name: np.asarray(own)[order] for name, own in case.columns.items()}, **moved)


def _repeated(rng, rows):
    who = np.arange(rows) // rng.integers(4, min(15, rows // 15))
    x = normal(rng, rows)
    x = x[who] + rng.uniform(0.05, 0.25) * rng.normal(size=x.shape)
    return who, x, 0.5 * x[:, 0] + rng.normal(size=rows)[who] + 0.3 * rng.normal(size=rows)


def subjects_under_an_odd_name(rng, rows):
    who, x, y = _repeated(rng, rows)
    return shuffled(rng, Case({"Orchard": 3 * rng.permutation(rows)[who] + 17, **inputs(x), "y": y}, who))


def subjects_with_classes(rng, rows):
    who, x, y = _repeated(rng, rows)
    columns = {**inputs(x), "voice": [f"k{one}" for one in who], "y": np.where(y > 0, "ill", "well")}
    return Case(columns, who)


def subjects_inside_an_identifier(rng, rows):
    who, x, y = _repeated(rng, rows)
    separator = rng.choice(["_", "-", "."])
    names = [f"scan{separator}R{one:03}{separator}{at}" for at, one in enumerate(who)]
    return shuffled(rng, Case({"file": names, **inputs(x), "y": y}, who))


def subjects_that_no_column_names(rng, rows):
    who, x = np.arange(rows) // 6, normal(rng, rows)
    x = x[who] + 0.03 * rng.normal(size=x.shape)
    return shuffled(
        rng, Case({**inputs(x), "y": rng.normal(size=rows)[who] + 0.2 * rng.normal(size=rows)}, who)
    )


def panel(rng, rows):
    unit, year = np.divmod(np.arange(rows), 10)
    x = normal(rng, rows)
    y = 2 * rng.normal(size=rows)[unit] + x[:, 0] + 0.1 * year + 0.5 * rng.normal(size=rows)
    return Case({"firm": [f"F{one}" for one in unit], "year": 2005 + year, **inputs(x), "y": y}, unit)


def shops_with_their_own_level(rng, rows):
    shop, x = rng.integers(rng.integers(12, 25), size=rows), normal(rng, rows)
    y = 4 * rng.normal(size=30)[shop] + x[:, 0] + rng.normal(size=rows)
    return Case({"outlet": [f"o{one}" for one in shop], **inputs(x), "y": y}, shop)


def places_in_clusters(rng, rows):
    place = rng.integers(25, size=rows)
    east, north = (rng.uniform(0, 100, (25, 2))[place] + 0.1 * rng.normal(size=(rows, 2))).T
    y = 3 * rng.normal(size=25)[place] + 0.5 * rng.normal(size=rows)
    return Case({"east": east, "north": north, "y": y}, place)


def jittered_copies(rng, rows):
    source, x = rng.integers(rows // 4, size=rows), normal(rng, rows)
    x = x[source] + 0.02 * rng.normal(size=x.shape)
    return Case({**inputs(x), "y": rng.choice(["a", "b", "c"], rows)[source]}, source)


def oversampled_class(rng, rows):
    half, x = rows // 2, normal(rng, rows)
    source = np.concatenate([np.arange(half), half + rng.integers(rows // 16, size=rows - half)])
    return shuffled(rng, Case({**inputs(x[source]), "y": np.where(source < half, "kept", "lost")}, source))


def subjects_inside_a_file_name(rng, rows):
    who, x, y = _repeated(rng, rows)
    return Case(
        {"file": [f"rec_2024_s{one:02}_take{at}.wav" for at, one in enumerate(who)], **inputs(x), "y": y}, who
    )


def interpolated_class(rng, rows):
    real, rare, x = rows * 6 // 10, rows // 10, rng.normal(size=(rows, 6))
    near = np.linalg.norm(x[:rare, None] - x[:rare], axis=2).argsort(axis=1)[:, 1:6]
    first = rng.integers(rare, size=rows - real)
    x[real:] = x[first] + rng.random((len(first), 1)) * (
        x[near[first, rng.integers(5, size=len(first))]] - x[first]
    )
    y = np.where((np.arange(rows) < rare) | (np.arange(rows) >= real), "fraud", "fine")
    return Case({**inputs(x), "y": y}, real_rows=real)


def series_with_unrelated_inputs(rng, rows):
    season = 8 * np.sin(np.arange(rows) * 4.5 / rows) + 2 * rng.normal(size=rows)
    return Case(
        {"warmth": season, "rain": rng.exponential(3, rows), "y": rng.normal(size=rows).cumsum()},
        times=np.arange(rows),
    )


def survey_codes(rng, rows):
    years, lacks = rng.integers(8, 21, rows), np.arange(rows) % 12 == 0
    y = years + rng.normal(size=rows)
    return Case(
        {"school": np.where(lacks, rng.choice([98, 99], rows), years), "y": y}, gaps={"school": lacks}
    )


def _wandering(rng, rows):
    x = normal(rng, rows).cumsum(axis=0)
    return x, 0.3 * x[:, 0] + rng.normal(size=rows).cumsum() + 0.3 * rng.normal(size=rows)


def series_in_row_order(rng, rows):
    x, y = _wandering(rng, rows)
    return Case({**inputs(x), "y": y}, times=np.arange(rows))


def series_with_shuffled_dates(rng, rows):
    x, y = _wandering(rng, rows)
    days = np.datetime64("2011-03-01") + np.arange(rows)
    return shuffled(rng, Case({"when": days.astype(str), **inputs(x), "y": y}, times=np.arange(rows)))


def series_by_year(rng, rows):
    year, x = np.arange(rows) * 40 // rows, normal(rng, rows)
    y = (rng.normal(size=40) + 0.3).cumsum()[year] + 0.5 * x[:, 0] + 0.3 * rng.normal(size=rows)
    return Case({"vintage": 1975 + year, **inputs(x), "y": y}, times=year)


def series_by_a_counter(rng, rows):
    y = rng.normal(size=rows).cumsum() + 0.5 * rng.normal(size=rows)
    return Case({"cycle": 5230 + np.arange(rows), **inputs(normal(rng, rows)), "y": y}, times=np.arange(rows))


def sum_of_columns(rng, rows):
    parts = {f"part{at}": rng.poisson(40 * at, rows) for at in range(1, rng.integers(3, 5))}
    y = sum(own * rng.choice([-1, 1]) for own in parts.values())
    return Case({**parts, **inputs(normal(rng, rows)), "y": y}, leaks=tuple(parts))


def target_in_other_units(rng, rows):
    x = normal(rng, rows)
    y = 20 + 3 * x[:, 0] + 5 * rng.normal(size=rows)
    return Case({**inputs(x), "reading": np.round(1.8 * y + 32, 1), "y": y.round(2)}, leaks=("reading",))


def threshold_on_a_column(rng, rows):
    score = np.round(rng.lognormal(4, 0.4, rows), 1)
    y = np.where(score >= np.quantile(score, rng.uniform(0.3, 0.85)), "high", "low")
    return Case({"score": score, **inputs(normal(rng, rows)), "y": y}, leaks=("score",))


def filled_for_one_class(rng, rows):
    left = rng.random(rows) < 0.3
    fee = np.where(left & (rng.random(rows) < 0.95), rng.uniform(5, 50, rows), np.nan)
    return Case(
        {"fee": fee, **inputs(normal(rng, rows)), "y": np.where(left, "left", "stayed")}, leaks=("fee",)
    )


def noisy_giveaway(rng, rows):
    x = normal(rng, rows)
    y = 0.5 * x[:, 0] + rng.normal(size=rows)
    return Case({**inputs(x), "later": y + 0.1 * rng.normal(size=rows), "y": y}, leaks=("later",))


def stand_ins(rng, rows):
    pulse, lacks = np.round(rng.normal(75, 10, rows)), np.arange(rows) % 14 == 0
    columns = {
        "pulse": np.where(lacks, rng.choice([0, -1, -999, 9999]), pulse),
        "kids": rng.poisson(1.2, rows),
    }
    y = pulse / 5 + rng.normal(size=rows)
    return Case({**columns, "y": y}, gaps={"pulse": lacks, "kids": np.zeros(rows, bool)})


def wild_cell(rng, rows):
    x, is_wild = 10 + normal(rng, rows), np.arange(rows) == rng.integers(rows)
    y = x[:, 0] + 0.5 * rng.normal(size=rows)
    x[is_wild, 0] *= rng.choice([100, 1000])
    return Case({**inputs(x), "y": y}, gaps={"v1": is_wild})


def numbers_that_are_codes(rng, rows):
    area, x = rng.integers(rng.integers(10, 30), size=rows), normal(rng, rows)
    y = 2 * rng.normal(size=30)[area] + x[:, 0] + 0.5 * rng.normal(size=rows)
    return Case(
        {"area": rng.choice(np.arange(1000, 9999), 30, False)[area], **inputs(x), "y": y}, codes=("area",)
    )


def pure_noise(rng, rows):
    return Case({**inputs(normal(rng, rows)), "y": rng.normal(size=rows)})


def sorted_by_class(rng, rows):
    label, x = np.sort(rng.integers(3, size=rows)), normal(rng, rows)
    return Case({**inputs(x + 2 * rng.normal(size=(3, x.shape[1]))[label]), "y": np.array([*"abc"])[label]})


def sorted_by_an_input(rng, rows):
    x = normal(rng, rows)
    x = x[np.argsort(x[:, 0])]
    x[:, 1] = x[:, 0] + 0.2 * x[:, 1]
    return Case({**inputs(x), "y": np.sin(2 * x[:, 0]) + x[:, 0] + 0.2 * rng.normal(size=rows)})


def sorted_by_the_target(rng, rows):
    x = normal(rng, rows)
    y = 2 * x[:, 0] + 0.4 * x[:, 1] + 0.3 * rng.normal(size=rows)
    return Case({**inputs(x[np.argsort(y)]), "y": np.sort(y)})


def repeated_design_points(rng, rows):
    dose, heat = (np.arange(rows) // 3 // np.array([[1], [9]])) % np.array([[9], [5]])
    y = np.sqrt(dose) + 0.3 * heat * dose / 4 + 0.3 * rng.normal(size=rows)
    return Case({"dose": 2.5 * dose, "heat": 20 + 10 * heat, "y": y})


def strong_honest_input(rng, rows):
    x = normal(rng, rows)
    return Case({**inputs(x), "y": 5 * x[:, 0] + 0.3 * x[:, 1] + 0.3 * rng.normal(size=rows)})


def classes_far_apart(rng, rows):
    label, x = rng.integers(2, size=rows), normal(rng, rows)
    x[:, 0] += 9 * label
    return Case({**inputs(x), "y": np.array(["cat", "dog"])[label]})


def counts_with_many_zeros(rng, rows):
    counts = rng.poisson(rng.uniform(1, 5, 4), (rows, 4)) * (rng.random((rows, 4)) < 0.4)
    spent = np.round(rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.5), 2)
    return Case({**inputs(counts), "spent": spent, "y": counts[:, 0] + rng.normal(size=rows)})


def noise_free_simulation(rng, rows):
    x = rng.random((rows, 5))
    return Case(
        {**inputs(x), "y": 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3]}
    )


def noise_free_grid(rng, rows):
    side = round(rows ** (1 / 3))
    a, b, c = np.indices((side,) * 3).reshape(3, -1) / side
    return Case({"a": a, "b": b, "c": c, "y": np.exp(a) * np.cos(rng.uniform(2, 5) * b) + c**2})


def long_tails(rng, rows):
    x = np.column_stack([rng.lognormal(0, 1.5, rows), rng.standard_t(3, rows), rng.pareto(2, rows)])
    return Case({**inputs(x), "y": np.log(x[:, 0]) + rng.standard_t(3, rows)})


def idle_dates_and_identifiers(rng, rows):
    x, days = normal(rng, rows), np.datetime64("2020-01-01") + np.arange(rows)
    labels = {"date": days.astype(str), "customer_id": rng.integers(rows // 3, size=rows)}
    codes = [f"B{at // 10}-{at}" for at in range(rows)]
    return Case({"ticket": codes, **labels, **inputs(x), "y": x[:, 0] + rng.normal(size=rows)})


def ages_and_ratings(rng, rows):
    age, stars = rng.integers(18, 80, rows), rng.integers(1, 11, rows)
    y = ((age - 45) / 12) ** 2 + 2 * (age >= 65) + np.sqrt(stars) + 0.4 * rng.normal(size=rows)
    return Case({"age": age, "stars": stars, "y": y})


def year_of_building(rng, rows):
    year, area = rng.integers(1920, 2020, rows), rng.lognormal(4.5, 0.3, rows).round()
    return Case(
        {"built": year, "area": area, "y": area * (1 + (year - 1920) / 60) + 20 * rng.normal(size=rows)}
    )


def few_combinations(rng, rows):
    x = rng.integers(3, size=(rows, 4))
    y = np.where(x[:, 0] + x[:, 1] + 0.6 * rng.normal(size=rows) > 2, "yes", "no")
    return Case({"id": np.arange(rows), **inputs(np.array(["low", "mid", "high"])[x]), "y": y})


def correlated_inputs(rng, rows):
    hidden = rng.normal(size=(rows, 2))
    x = hidden @ rng.normal(size=(2, 12)) + 0.05 * rng.normal(size=(rows, 12))
    return Case({**inputs(x), "y": np.sin(2 * hidden[:, 0]) + hidden[:, 1] + 0.2 * rng.normal(size=rows)})


def points_on_a_spiral(rng, rows):
    turn, arm = rng.uniform(1, 9, rows), rng.integers(2, size=rows)
    x = (turn * np.array([np.cos(turn + np.pi * arm), np.sin(turn + np.pi * arm)])).T
    return Case({**inputs(x + 0.15 * rng.normal(size=x.shape)), "y": np.array(["in", "out"])[arm]})


def gaps_at_random(rng, rows):
    x = normal(rng, rows)
    y = np.where(x[:, 0] + rng.normal(size=rows) > 1.5, "rare", "usual")
    return Case(
        {**inputs(np.where(rng.random(x.shape) < rng.uniform(0, 0.9, x.shape[1]), np.nan, x)), "y": y}
    )


def many_inputs(rng, rows):
    x = rng.normal(size=(60, rows // 2))
    return Case({**inputs(x), "y": np.where(x[:, :3].sum(axis=1) > 0, "tumour", "normal")})


def plain_category(rng, rows):
    town, x = rng.integers(40, size=rows), normal(rng, rows)
    y = rng.normal(size=40)[town] + x[:, 0] + 0.5 * rng.normal(size=rows)
    return Case({"town": [f"t{one}" for one in town], **inputs(x), "y": y})


def signed_quantities(rng, rows):
    frost, change = np.round(rng.normal(6, 4, rows)), rng.integers(-9, 10, rows)
    return Case(
        {
            "frost": frost,
            "change": change,
            "share": rng.integers(100, size=rows),
            "y": frost + rng.normal(size=rows),
        }
    )


TRAPS = (
    subjects_under_an_odd_name, subjects_with_classes, subjects_inside_an_identifier,
    subjects_that_no_column_names, panel, shops_with_their_own_level, places_in_clusters, jittered_copies,
    oversampled_class, series_in_row_order, series_with_shuffled_dates, series_by_year, series_by_a_counter,
    sum_of_columns, target_in_other_units, threshold_on_a_column, filled_for_one_class, noisy_giveaway,
    stand_ins, wild_cell, numbers_that_are_codes, subjects_inside_a_file_name, interpolated_class,
    series_with_unrelated_inputs, survey_codes,
)  # fmt: skip
INNOCENT = (
    pure_noise, sorted_by_class, sorted_by_an_input, sorted_by_the_target, repeated_design_points,
    strong_honest_input, classes_far_apart, counts_with_many_zeros, noise_free_simulation, noise_free_grid,
    long_tails, idle_dates_and_identifiers, ages_and_ratings, year_of_building, few_combinations,
    correlated_inputs, points_on_a_spiral, gaps_at_random, many_inputs, plain_category, signed_quantities,
)  # fmt: skip
