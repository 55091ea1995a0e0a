# isort: skip_file
from .catalog import open_study, vary_study
from .learn.linear import Additive
from .core.errors import InputError
from .core.factor import Factor
from .core.grid import Grid
from .core.published import published_table
from .core.study import Study
from .factors.hydrology import flow_accumulation, spi, sti, twi
from .factors.indices import aridity, hails, moisture_index
from .factors.reach import reach
from .factors.terrain import aspect, curvature, plan_curvature, profile_curvature
from .factors.terrain import relief, roughness, slope, tpi
from .maps.files import write_maps
from .maps.levels import ClassMap, class_tables, classes_by_share, natural_classes
from .maps.surface import Surface, predict_maps
from .maps.trust import Applicability, disagreement_map, spatial_resamples, uncertainty_maps
from .learn.pipelines import fit_models, pipeline, selected_factors, susceptibility
from .learn.combining import AddZone, BestOf, Blend, ByZone, Tuned
from .learn.linear import Logistic
from .learn.networks import BackPropagation, BoostedPerceptron, Perceptron, RadialBasisNetwork
from .learn.boosting import BoostedTrees, TunedBoosting
from .learn.trees import Forest, PrunedTree, TunedForest
from .learn.svm import SupportVectors
from .report.charts import plot_bars, plot_curves, plot_elimination, plot_estimates
from .report.charts import plot_interactions, plot_matrix, plot_rankings, plot_reliability
from .report.map_plots import plot_classes, plot_folds, plot_layers, plot_surfaces, plot_zones
from .report.map_plots import plot_factors, plot_places, plot_squares
from .report.study_plots import plot_study
from .report.charts import plot_responses, plot_shap, plot_smoothing
from .replication.papers.base import Paper
from .replication.papers.compare import contest_entries
from .core.chapters import entry_title
from .learn.blend import our_entry, terrain_at_scales
from .core.chapters import PAPERS, paper
from .report.display import listing, say, show_figure, show_steps, show_table
from .runs.run import Run
from .report.record import show_explorer, show_summary
from .learn.balance import Balance, RejectFalseNegatives
from .learn.added import MEAN_RAIN, NOISE, OWN_RAIN
from .learn.added import with_clustered_zones, with_noise, with_rain
from .learn.encoding import Encode
from .learn.samples import Samples, draw_samples, move_landslides
from .learn.splits import first_later_year, make_folds, split, split_by_year
from .learn.squares import SquareValues, grid_squares, why_no_squares
from .factors.slope_units import slope_units
from .maps.levels import caught_in_folds, classes_by_landslides
from .runs.apply import apply_run
from .runs.place import explain_place
from .learn.tables import classification_table, factor_classes, factor_vif
from .statistics.weights import class_measures
from .factors.hydrology import slope_length
from .factors.terrain import ruggedness
from .runs.score import score_map
from .learn.validation import (
    area_alone,
    nearness,
    reliability,
    road_factor,
    slope_factor,
    winner_estimate,
)
from .learn.scores import area_table, by_zone, confusion_table, roc_curves, score_models
from .learn.explain import fold_importance, impurity_importance, permutation_importance
from .learn.explain import response_curves, shap_values, typical_rows
from .learn.validation import Validation, cross_validate
from .learn.class_weights import Classes
from .learn.screening import DetectorScreen
from .learn.screening import CollinearityScreen, GainElimination, RecursiveElimination
from .learn.screening import Keep
from .learn.smoothing import KERNELS, SmoothedWeights
from .learn.weighted_screening import WeightedScreen, detect_on_squares, detect_rain, rank_stability
from .learn.class_weights import ClassWeights
from .statistics.geodetector import best_classes
from .statistics.breaks import classify, equal_interval_breaks, natural_breaks, quantile_breaks
from .statistics.collinearity import variance_inflation
from .statistics.geodetector import ecological_detector, factor_detector, risk_detector
from .statistics.weights import gain_ratio, information_gain, likelihood_ratio_test
from .statistics.geodetector import interaction_detector, interaction_test
from .statistics.ranking import fold_estimate, roc_area
from .statistics.geodetector import weighted_q
from .statistics.weights import frequency_ratio, information_value
from .statistics.weights import statistical_index, weights_of_evidence

__all__ = [  # noqa: RUF022
    "AddZone", "Additive", "Applicability", "BackPropagation", "Balance", "BestOf", "Blend",
    "BoostedPerceptron", "BoostedTrees", "ByZone", "ClassMap", "ClassWeights", "Classes",
    "CollinearityScreen", "DetectorScreen", "Encode", "Factor", "Forest", "GainElimination", "Grid",
    "InputError", "KERNELS", "Keep", "Logistic", "MEAN_RAIN", "NOISE", "OWN_RAIN", "PAPERS",
    "Paper", "Perceptron", "PrunedTree", "RadialBasisNetwork", "RecursiveElimination",
    "RejectFalseNegatives", "Run", "Samples", "SmoothedWeights", "Study", "SupportVectors",
    "Surface", "Tuned", "TunedBoosting",
    "TunedForest", "Validation", "WeightedScreen", "apply_run", "area_alone",
    "area_table", "aspect", "best_classes", "by_zone", "caught_in_folds", "class_tables",
    "classes_by_landslides", "classes_by_share", "classify", "confusion_table", "contest_entries",
    "cross_validate", "curvature", "detect_on_squares", "detect_rain", "disagreement_map",
    "draw_samples", "ecological_detector", "equal_interval_breaks", "factor_detector",
    "first_later_year", "fit_models", "flow_accumulation", "fold_estimate", "fold_importance",
    "frequency_ratio", "gain_ratio", "grid_squares", "impurity_importance", "information_gain",
    "information_value", "interaction_detector", "interaction_test", "listing", "make_folds",
    "move_landslides", "natural_breaks", "natural_classes", "nearness", "open_study", "our_entry",
    "paper", "permutation_importance", "pipeline", "plan_curvature", "plot_bars", "plot_classes",
    "plot_curves", "plot_elimination", "plot_estimates", "plot_folds", "plot_interactions",
    "plot_layers", "plot_matrix", "plot_rankings", "plot_reliability", "plot_responses",
    "plot_shap", "plot_smoothing", "plot_study", "plot_surfaces", "plot_zones", "predict_maps",
    "profile_curvature", "published_table", "quantile_breaks", "rank_stability", "reliability",
    "reach", "relief",
    "response_curves", "risk_detector", "road_factor", "roc_area", "roc_curves",
    "roughness", "say", "score_map", "score_models", "selected_factors", "shap_values",
    "show_explorer", "show_figure", "show_steps", "show_summary", "show_table", "slope",
    "slope_factor", "slope_units", "spatial_resamples", "spi", "split", "split_by_year",
    "statistical_index", "sti", "susceptibility", "terrain_at_scales", "tpi", "twi",
    "uncertainty_maps", "variance_inflation", "vary_study", "weighted_q", "weights_of_evidence",
    "why_no_squares", "winner_estimate", "with_clustered_zones", "with_noise", "with_rain",
    "write_maps", "entry_title", "plot_factors", "plot_squares", "SquareValues", "plot_places",
    "aridity", "hails", "moisture_index", "likelihood_ratio_test", "explain_place",
    "classification_table", "factor_classes", "factor_vif", "class_measures", "slope_length",
    "ruggedness", "typical_rows",
]  # fmt: skip
