"""Each paper's method as scikit-learn pipelines, with the variants that the paper compares.

The claims and the contest refit these, at the papers' own settings. A chapter's notebook chains
the same steps in the reader's sight, and a test holds the two to the same predictions. In each,
``inner`` is the kind of fold on which a method makes its own choices.
"""

from typing import Any

from sklearn.naive_bayes import MultinomialNB

from lsmlib.models.base import pipeline
from lsmlib.models.combining import AddZone, BestOf, ByZone
from lsmlib.models.linear import Logistic
from lsmlib.models.networks import BackPropagation, BoostedPerceptron, Perceptron
from lsmlib.models.trees import BoostedTrees, Forest, PrunedTree, TunedForest
from lsmlib.models.vectors import SupportVectors
from lsmlib.sampling.balance import Balance, RejectFalseNegatives
from lsmlib.sampling.encoding import Encode
from lsmlib.sampling.splits import Scheme
from lsmlib.sampling.squares import Squares
from lsmlib.screening.classes import Classes
from lsmlib.screening.detector import DetectorScreen
from lsmlib.screening.elimination import CollinearityScreen, GainElimination, RecursiveElimination
from lsmlib.screening.smoothing import SmoothedWeights
from lsmlib.screening.weighted import WeightedScreen
from lsmlib.screening.weights import ClassWeights

Models = dict[str, Any]


def duwen(seed: int = 0, inner: Scheme = "random") -> Models:
    """Return the statistical index alone, after screening, and after smoothing too."""
    classes = Classes(classes=6)
    screening = DetectorScreen(classes, seed=seed), RecursiveElimination(classes, inner, seed)
    return {
        "SI": ClassWeights(classes=classes),
        "GD-SI": pipeline(*screening, ClassWeights(classes=classes)),
        "GD-GPR-SI": pipeline(*screening, SmoothedWeights(classes=classes)),
    }


def xiaojin(seed: int = 0, inner: Scheme = "random") -> Models:
    """Return the cluster on screened factors, and the forests that check the screening."""
    start = Classes(given=False), Balance(buffer=100, seed=seed)
    plain, rescuing = (DetectorScreen(draws=1, rescue=r, seed=seed) for r in (False, True))
    candidates = {
        "ANN": BoostedPerceptron(seed=seed),
        "naive Bayes": MultinomialNB(),
        "LR": Logistic(),
        "SVM": SupportVectors(),
    }
    forest = Encode(), Forest(seed=seed)
    return {
        "all factors": pipeline(*start, *forest),
        "without redundant": pipeline(*start, plain, *forest),
        "with rescued": pipeline(*start, rescuing, *forest),
        "cluster": pipeline(*start, rescuing, Encode(), BestOf(candidates, 7, inner, seed)),
    }


def hong_kong(squares: Squares | None, seed: int = 0) -> Models:
    """Return four models, each on all factors and on those screened on ``squares``."""
    sampling = Balance(buffer=100, seed=seed), RejectFalseNegatives(seed=seed), Encode(scale=True)
    starts = {"all": sampling, "screened": (WeightedScreen(squares), *sampling)}
    models = {
        "LR": Logistic(),
        "RF": Forest(seed=seed),
        "ANN": Perceptron(seed=seed),
        "XGBoost": BoostedTrees(seed=seed),
    }
    return {f"{m}, {s}": pipeline(*starts[s], models[m]) for m in models for s in starts}


def wushan(seed: int = 0, inner: Scheme = "random") -> Models:
    """Return four models after the elimination by gain ratio, and the SVM without it."""
    machine = SupportVectors(C=20, gamma=1.3)
    start = ClassWeights("normalised_class"), Balance(seed=seed), CollinearityScreen()
    elimination = GainElimination(machine, inner=inner, seed=seed)
    models = {
        "SVM": machine,
        "ANN": BackPropagation(seed=seed),
        "CART": PrunedTree(inner, seed),
        "LR": Logistic(C=1e4),
    }
    screened = {name: pipeline(*start, elimination, model) for name, model in models.items()}
    return {**screened, "SVM, no elimination": pipeline(*start, machine)}


def yunyang(seed: int = 0, inner: Scheme = "random") -> Models:
    """Return the sub-models, which bring their parent, and a parent that knows the zone."""
    balance = Balance(by_zone=True, seed=seed)
    forest = Encode(), TunedForest(inner=inner, seed=seed)
    return {
        "sub-models": pipeline(balance, ByZone(pipeline(*forest))),
        "parent with zone": pipeline(balance, AddZone(), *forest),
    }
