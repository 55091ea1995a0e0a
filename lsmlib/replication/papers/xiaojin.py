"""Xie et al. 2021: GeoDetector's screening with a rescue, and a cluster of four models."""

from pydantic import Field
from sklearn.base import clone
from sklearn.naive_bayes import MultinomialNB

import lsmlib as lsm
from lsmlib.replication.papers import base
from lsmlib.replication.papers.base import Claim, Models, Paper, Scores, Steps, printed_gain
from lsmlib.sampling.splits import Scheme


class Xiaojin(Paper):
    title, recommended = "Xiaojin", "cluster"
    claims = (
        Claim(
            "Dropping redundant factors lowers the error", "without redundant", ("all factors",),
            lambda: printed_gain("xiaojin", "mae_all", "mae_screened"), "MAE",
        ),
        Claim(
            "Keeping an interacting factor lowers it further", "with rescued",
            ("without redundant",), lambda: printed_gain("xiaojin", "mae_screened", "mae_rescued"),
            "MAE",
        ),
        Claim(
            "The SVM is the best of the cluster", "SVM", ("ANN", "naive Bayes", "LR"),
            lambda: float("nan"),
        ),
    )  # fmt: skip

    test_share: base.Share = 0.3
    validation_parts: int = Field(7, ge=2, le=20)
    buffer: base.ZeroUp = 100
    factor_classes: base.ClassCount = 5
    least_q: base.ZeroUp = 0.01
    alpha: base.Level = 0.05
    map_classes: base.MapClasses = 3
    background: base.Background = 30_000

    def make_steps(self, steps: Steps) -> None:
        steps.classes = lsm.Classes("natural", self.factor_classes, given=False)
        steps.balance = lsm.Balance(self.buffer, seed=self.seed)
        steps.detector = lsm.DetectorScreen(
            draws=1, least_q=self.least_q, alpha=self.alpha, seed=self.seed
        )
        steps.rescue = clone(steps.detector).set_params(rescue=True)
        steps.candidates = {
            "ANN": lsm.BoostedPerceptron(seed=self.seed),
            "naive Bayes": MultinomialNB(),
            "LR": lsm.Logistic(),
            "SVM": lsm.SupportVectors(),
        }
        # The forests that check the screening.
        start, forest = (steps.classes, steps.balance), (lsm.Encode(), lsm.Forest(seed=self.seed))
        steps.forests = {
            "all factors": lsm.pipeline(*start, *forest),
            "without redundant": lsm.pipeline(*start, steps.detector, *forest),
            "with rescued": lsm.pipeline(*start, steps.rescue, *forest),
        }

    def pipelines(self, study: lsm.Study | None = None) -> Models:
        start = self.steps.classes, self.steps.balance, self.steps.rescue, lsm.Encode()
        cluster = lsm.BestOf(self.steps.candidates, self.validation_parts, self.inner, self.seed)
        return {
            "cluster": lsm.pipeline(*start, cluster),
            "radial-basis network": lsm.pipeline(*start, lsm.RadialBasisNetwork(seed=self.seed)),
        }

    def tested(self, study: lsm.Study) -> Models:
        return self.steps.forests | {"cluster": self.pipelines()["cluster"]}

    def scores(self, study: lsm.Study, validation: lsm.Validation, scheme: Scheme) -> Scores:
        return {"AUC": validation.areas(), "MAE": validation.errors()}
