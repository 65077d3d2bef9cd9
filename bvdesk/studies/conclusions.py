"""A `Diagnosis`, as a pure function of a study's estimates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.decomposition.intervals import Interval
from bvdesk.decomposition.terms import Terms
from bvdesk.engine.diagnosed import (
    MULTIPLES,
    Advice,
    Chosen,
    CurvePoint,
    Decision,
    Diagnosis,
    LearnerDiagnosis,
    OtherAnswer,
)
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.warnings import findings_of, warnings_of
from bvdesk.errors import quoted
from bvdesk.figures.plain_words import PlainWords
from bvdesk.figures.scene import Scene
from bvdesk.findings import Finding, sentences
from bvdesk.parameters import spelt
from bvdesk.problems.base import Source
from bvdesk.studies.advice import about_an_outlier, advice_for, beats_baseline, is_exact
from bvdesk.studies.full_size import rows_in_context, size_of
from bvdesk.studies.learning_curve import LearningCurve
from bvdesk.studies.metrics import baseline_metrics, metrics_of
from bvdesk.studies.ranking import Ranking, ceiling_of, error_of, is_ranked, ranking_of
from bvdesk.studies.trouble_spots import regions_of, worst_rows
from bvdesk.studies.using.deciding import Finder, finders_of, ranking_by_decisions
from bvdesk.studies.what_ifs import plain_table
from bvdesk.tables.wording import counted


def concluded(
    key: str,
    original: Source,
    measured: Estimate,
    trials: Sequence[Estimate],
    others: list[OtherAnswer],
    resampled: Estimate | None,
    share_done: float,
) -> Diagnosis:
    """`measured` has the learners at the full size of `original`, and `trials` the others that were tried."""
    with np.errstate(all="ignore"):  # what is not yet measured is NaN
        return _Conclusions(original, measured, trials, resampled, share_done).diagnosis(key, others)


def _known(interval: Interval | None) -> Interval | None:
    return interval if interval and np.isfinite(interval.value + interval.low) else None


@dataclass(frozen=True, eq=False)
class _Conclusions:
    original: Source
    measured: Estimate
    trials: Sequence[Estimate]
    resampled: Estimate | None
    share_done: float

    @cached_property
    def _names(self) -> dict[Row, str]:
        scene = Scene(self.measured)
        return {row: scene.name_of(row) for row in rows_in_context(self.measured)}

    @cached_property
    def _ranking(self) -> Ranking | None:
        """None until every learner has been tested on every case."""
        if self._finders and self.original.sought and self.original.sought.leads:
            return ranking_by_decisions(list(self._finders.values()))
        return ranking_of(list(self._names)) if self._is_measured else None

    @property
    def _is_measured(self) -> bool:
        return all(0 < row.source.folds <= row.sets for row in self._names)

    @cached_property
    def _finders(self) -> dict[Row, Finder]:
        return finders_of(list(self._names)) if self._is_measured else {}

    @cached_property
    def _decision(self) -> Decision | None:
        if not (self._ranking and (finder := self._finders.get(winner := self._ranking.winner))):
            return None
        rows = self.resampled.rows_of(winner.learner_index, winner.position) if self.resampled else []
        return finder.decision(list(self._finders.values()), next(iter(rows), None))

    @property
    def _is_about_decisions(self) -> bool:
        return self._decision is not None and self._decision.leads

    def _instability(self, row: Row) -> Interval | None:
        loss, variance = self.measured.loss, _known(self._variance(row))
        if variance is None or not (loss.is_quadratic or loss.scores_decisions):
            return None
        ends = np.maximum([variance.value, variance.low, variance.high], 0)
        return Interval(*(np.sqrt(ends) if loss.is_quadratic else np.minimum(2 * ends, 1)).tolist())

    @cached_property
    def _tried(self) -> list[Row]:
        return [row for one in self.trials for row in one.rows if row.sets >= row.source.folds]

    @cached_property
    def _ceiling(self) -> Interval | None:
        return ceiling_of([*self._names, *self._tried], self._ranking.winner) if self._ranking else None

    @cached_property
    def _true_noise(self) -> float | None:
        source, loss = self.original, self.measured.loss
        if not source.knows_bayes_model:
            return source.problem.table_noise if loss.is_quadratic else None
        if loss.scores_decisions:
            return float(1 - source.truth.max(axis=1).mean())
        if not loss.is_quadratic:
            return None
        noise = 1 - (source.truth**2).sum(axis=1) if source.noise is None else source.noise
        return float(noise.mean() * loss.scale(source.truth.shape[1]))

    @cached_property
    def _curves(self) -> dict[Row, LearningCurve]:
        floor = (self._true_noise or 0.0) * self.original.knows_bayes_model
        return {row: LearningCurve(row, floor) for row in self._names}

    def diagnosis(self, key: str, others: list[OtherAnswer]) -> Diagnosis:
        ranking, source, is_done = self._ranking, self.original, self.share_done == 1
        shown = ranking.winner if ranking else max(self._names, key=lambda row: row.sets)
        has_faults = ranking and is_done and not is_exact(shown)
        worst = worst_rows(shown) if has_faults else []
        everyone, findings = [*self._names, *self._tried], self._findings()
        return Diagnosis(
            key=key,
            rows=size_of(source),
            inputs=list(source.input_names),
            target=source.target_name,
            loss=self.measured.loss.name,
            setting=self._setting(),
            guess=self._guess(shown.source),
            baseline=_known(shown.baseline),
            baseline_metrics=baseline_metrics(shown) if is_done else {},
            noise_at_most=self._ceiling,
            noise_loss=self.measured.loss.name,
            true_noise=self._true_noise,
            learners=self._learners,
            best=[self._names[row] for row in (ranking.winner, *ranking.tied)] if ranking else [],
            chosen=self._chosen(ranking) if ranking else None,
            advice=[*about_an_outlier(shown, worst), *self._advice(ranking)]
            if ranking and has_faults
            else [],
            regions=regions_of(shown) if has_faults else [],
            worst_rows=worst,
            findings=findings,
            warnings=sentences(findings, [*self._limits(), *self._remarks()]),
            split=source.split_data if source.row_count else None,
            choice=source.verdict.sentence,
            assumes=source.verdict.assumes,
            other_answers=others,
            decision=self._decision,
            instability=self._instability(shown) if ranking else None,
            groups=None
            if (groups := source.design.structure.groups) is None
            else len(np.unique(groups[: source.row_count])),
            share_done=self.share_done,
            fits=sum(row.sets for row in everyone),
            seconds=sum(row.seconds for row in everyone),
        )

    def _chosen(self, ranking: Ranking) -> Chosen:
        row, decision = ranking.winner, self._decision
        return Chosen(
            learner=self._names[row],
            sweep_value=spelt(row.sweep_value),
            error=ranking.chosen,
            is_clear=ranking.is_clear,
            beats_baseline=decision.cost.high < decision.constant_cost
            if decision and decision.miss_cost
            else beats_baseline(row),
        )

    @cached_property
    def _learners(self) -> list[LearnerDiagnosis]:
        return list(map(self._learner, self._names))

    def _learner(self, row: Row) -> LearnerDiagnosis:
        curve, ceiling, bias = self._curves[row], self._ceiling, None
        is_whole = is_ranked(row)
        if is_whole and ceiling and np.isfinite(floor := self._without_variance(row).low - ceiling.high):
            bias = max(0.0, floor)
        return LearnerDiagnosis(
            learner=self._names[row],
            sweep_value=spelt(row.sweep_value),
            learner_index=row.learner_index,
            why_no_forecast=curve.why_no_forecast if is_whole else None,
            rows=row.source.shape.learning_size,
            measured=[CurvePoint(rows=rows, error=error) for rows, error in curve.points] if is_whole else [],
            error=error_of(row) if is_whole else None,
            variance=_known(self._variance(row)) if is_whole else None,
            bias2_at_least=bias,
            more_data={times: curve.forecast(times) if is_whole else None for times in MULTIPLES},
            ahead=[CurvePoint(rows=rows, error=error) for rows, error in curve.ahead] if is_whole else [],
            cost=self._finders[row].cost if row in self._finders else None,
            metrics=metrics_of(row) if is_whole and self.share_done == 1 else {},
        )

    def _variance(self, row: Row) -> Interval:
        """Under the error rate always Kohavi and Wolpert's, which the companions measure."""
        return self._measured_terms(row)["variance"]

    def _without_variance(self, row: Row) -> Interval:
        return self._measured_terms(row)["bias2_plus_noise"]

    def _measured_terms(self, row: Row) -> Mapping[str, Interval]:
        loss = self.measured.loss
        if self.measured.decomposition is (usual := loss.decomposition(None, knows_bayes_model=False)):
            return row.terms
        return Terms(row.snapshot.summary, loss, usual).intervals[row.variant]

    def _advice(self, ranking: Ranking) -> list[Advice]:
        assert self._ceiling is not None
        row, words = ranking.winner, PlainWords(self.measured.loss)
        advice = advice_for(row, ranking.chosen.value, self._curves[row], self._tried, self._ceiling, words)
        if not (self._decision and self._is_about_decisions):
            return advice
        sentence = (
            f"Say what it costs to miss a case of {quoted(self._decision.positive)}, where a false alarm "
            "costs 1 "
            "(miss_cost). That sets the threshold, and so how many are found."
        )
        # A lower error rate is then no gain.
        gains = [one for one in advice if one.gain and not self.measured.loss.scores_decisions]
        return [Advice(sentence=sentence)] * (self._decision.miss_cost is None) + gains

    def _guess(self, source: Source) -> str:
        """What the baseline does, to follow "for"."""
        if not source.class_names:
            return "always guessing the mean" + " of the past" * ("time" in source.design.names)
        if not self.measured.loss.scores_decisions:
            return "always guessing the classes' shares"
        if source.design.is_balanced or source.constant is None:
            return "always giving the same answer"
        return f"always answering {quoted(source.class_names[source.constant.argmax()])}"

    def _setting(self) -> str:
        source, loss = self.original, self.measured.loss
        task = f"{'classification' if source.class_names else 'regression'} of {source.target_name}"
        about = [f"{task} from {counted(len(source.input_names), 'input')}", counted(size_of(source), "row")]
        about += [*source.design.phrases(), *["learnt on a logarithmic scale"] * source.is_on_log_scale]
        seed = self.measured.experiment.seed
        return f"{source.problem.describe()}: {', '.join(about)}; {loss.title}; seed {seed}."

    def _findings(self) -> list[Finding]:
        """The answer itself says whether its learner beats the baseline, or has an open interval."""
        said = {"heavy_tail", "method"} if self._ranking else set()
        if self._ranking and (beats_baseline(self._ranking.winner) or self._is_about_decisions):
            said.add("no_better")  # of the other learners, which the table shows
        findings = [one for one in findings_of(self.measured) if one.code not in said]
        if self._ranking and self._ranking.chosen.is_open:
            sentence = (
                "A few rows carry most of the error, so no interval holds for it: on new rows it may be "
                "far larger. "
                "Check the worst rows. The mean absolute error (MAE) depends less on them."
            )
            possible_causes = sum(not one.is_handled for one in self.original.findings)
            findings.insert(possible_causes, Finding("heavy_tail", sentence))
        return findings

    def _remarks(self) -> list[str]:
        said = {finding.message for finding in findings_of(self.measured)}
        return [sentence for sentence in warnings_of(self.measured) if sentence not in said]

    def _limits(self) -> Iterator[str]:
        if self._ranking and self.share_done == 1:
            row = self._ranking.winner
            if reason := self._curves[row].why_no_forecast:
                yield f"{self._names[row]} has no forecast, because {reason}."
        if self.original.is_on_log_scale:
            yield "The learners learn the target's logarithm. Errors and predictions are in its own units."
        if "time" in self.original.design.names:
            yield "More data means more rows from the same period."
        if self.original.row_count and plain_table(self.original) is None:
            yield "X is no plain table, so the ceiling rests on your learners, and no regions are sought."
