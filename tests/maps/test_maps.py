import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
from scipy import stats
from scipy.spatial.distance import pdist

import lsmlib as lsm
from lsmlib.core.study import Study
from lsmlib.maps.files import write_maps

FOREST = {"forest": lsm.pipeline(lsm.Balance(), lsm.Encode(), lsm.Forest(30, 3))}


@pytest.fixture(scope="module")
def models(samples):
    return lsm.fit_models(FOREST, samples)


@pytest.fixture(scope="module")
def surface(models, study):
    return lsm.predict_maps(models, study)["forest"]


def test_windows_give_the_whole_and_scikit_learns_values(models, study, monkeypatch, tmp_path):
    status = study.status[:]
    status[16:48], status[:, :9] = 0, 0
    np.save(tmp_path / "status.npy", status)
    holed = replace(study, status=type(study.status)(tmp_path / "status.npy"))
    monkeypatch.setattr(Study, "windows", lambda self, cells=0: self.grid.windows(1))
    found = lsm.predict_maps(models, holed)["forest"].layer[:]
    encoded = models["forest"][1].transform(study.table(np.arange(study.cells))).to_numpy()
    whole = models["forest"][-1].trees_.predict_proba(encoded)[:, 1].reshape(study.shape)
    np.testing.assert_allclose(found, np.where(status, whole, np.nan), atol=1e-6)


def test_classes_take_their_shares_and_count_their_landslides(surface, samples):
    table = lsm.classes_by_share(surface, [0.4, 0.2, 0.2, 0.2]).table(samples)
    assert table["share of area"].to_numpy() == pytest.approx([0.4, 0.2, 0.2, 0.2], abs=0.002)
    assert table["landslides"].sum() == 400
    assert table["frequency ratio"].is_monotonic_increasing
    with pytest.raises(lsm.InputError, match="sum to 1"):
        lsm.classes_by_share(surface, [0.5, 0.2])


def test_each_zone_has_its_own_natural_breaks(models, study):
    zoned = lsm.with_clustered_zones(study)
    surface = lsm.predict_maps(models, zoned)["forest"]
    classes = lsm.natural_classes(surface, 5, zones=[0, 1, 2])[:]
    rest, whole = zoned.zones[:] == 3, lsm.natural_classes(surface)[:]
    assert np.array_equal(classes[rest], whole[rest])
    for zone in range(3):
        inside = zoned.zones[:] == zone
        values = surface.layer[:][inside]
        assert np.array_equal(
            classes[inside], lsm.classify(values, lsm.natural_breaks(values, 5)) + 1
        )


def test_a_map_of_few_values_still_has_lowest_and_highest_classes(study, samples):
    model = {"rock": lsm.pipeline(lsm.Keep(["rock"]), lsm.ClassWeights())}
    classes = lsm.natural_classes(lsm.predict_maps(lsm.fit_models(model, samples), study)["rock"])
    assert set(classes[:].ravel()) == {1, 3, 5}


def test_files_lie_on_the_dem_with_colours_names_and_the_synthetic_mark(surface, planted, tmp_path):
    write_maps(tmp_path, lsm.natural_classes(surface), {})
    with (
        rasterio.open(planted().with_name("dem.tif")) as dem,
        rasterio.open(tmp_path / "susceptibility.tif") as index,
        rasterio.open(tmp_path / "classes.tif") as classes,
    ):
        for raster in (index, classes):
            assert (raster.transform, raster.crs, raster.shape) == (
                dem.transform,
                dem.crs,
                dem.shape,
            )
            assert raster.tags()["SYNTHETIC"].startswith("yes")
            assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert index.dtypes == ("float32",)
        assert np.array_equal(index.read(1), surface.layer[:])
        assert len({classes.colormap(1)[k] for k in range(1, 6)}) == 5
    if shutil.which("gdalinfo"):
        info = json.loads(subprocess.check_output(["gdalinfo", "-json", tmp_path / "classes.tif"]))
        assert info["bands"][0]["categories"][1:] == list(lsm.natural_classes(surface).names)


def test_uncertainty_is_larger_where_the_map_is_further_from_the_truth():
    study = lsm.open_study("synthetic:xiaojin", "small")
    samples, entry = lsm.draw_samples(study, 3000), {"ours": lsm.our_entry()}
    model = lsm.fit_models(entry, samples)["ours"]
    surface = lsm.predict_maps({"ours": model}, study)["ours"]
    refits = [each["ours"] for each in lsm.spatial_resamples(entry, samples, 6)]
    found = lsm.uncertainty_maps(model, refits, lsm.natural_classes(surface), samples.background)
    truth = study.truth[:][study.status[:] == 1]
    error = np.abs(surface.values() - truth / (truth + truth.mean()))
    spread = found["uncertainty"].values()
    assert stats.spearmanr(spread, error).statistic > 0.1
    assert (
        pd.Series(error).groupby(pd.qcut(spread, 3), observed=True).mean().is_monotonic_increasing
    )
    assert 0.2 < found["stability"].values().mean() < 1


def test_terrain_withheld_from_training_is_outside_the_area_of_applicability():
    study = lsm.open_study("synthetic:xiaojin", "small")
    samples = lsm.draw_samples(study, 3000)
    limit, summits = samples.background.X["elevation"].quantile([0.4, 0.85])
    low = samples[(samples.X["elevation"] < limit).to_numpy()]
    found = lsm.cross_validate(FOREST, low, keep=True)
    domain = lsm.Applicability(lsm.fold_importance(found, "forest")).fit(*low)
    inside, heights = domain.maps(study)["applicability"].layer[:], study.layers["elevation"][:]
    assert np.nanmean(inside[heights < limit]) > 0.9
    assert np.nanmean(inside[heights > summits]) < 0.1


def test_dissimilarity_is_the_distance_over_the_mean_distance(samples):
    X = samples.X[["slope"]].iloc[::10]
    domain = lsm.Applicability(pd.Series({"slope": 1.0})).fit(X, samples.y[::10])
    values = X["slope"].to_numpy()
    mean = np.abs(values[:, None] - values).sum() / len(X) / (len(X) - 1)
    far = pd.DataFrame({"slope": [values.max() + 7]})
    assert domain.dissimilarity(far) == pytest.approx([7 / mean], rel=1e-3)


def test_like_models_do_not_disagree(models, study, samples):
    twice = {"a": models["forest"], "b": models["forest"]}
    assert not lsm.disagreement_map(twice, study, samples.background).values().any()


def test_a_killed_process_leaves_no_map_in_the_temporary_folder(tmp_path):
    script = (
        "import os, numpy, lsmlib.core.grid as layer;"
        "kept = layer.ScratchLayer((2, 2), 'f4', [numpy.eye(2)]);"
        "os._exit(int(kept[:].sum()))"
    )
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": tmp_path})
    assert done.returncode == 2 and not list(tmp_path.iterdir())


def test_a_pickled_map_carries_its_values(surface):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(surface.layer))[:], surface.layer[:])


def test_a_factor_maps_key_names_each_class_whole(planted):
    names = {1: "Mostly agriculture on terraces", 2: "Mixed cultivation and pasture", 3: "Bare"}
    rock = {"raster": "rock.tif", "categorical": True, "names": names}
    figure = lsm.plot_factors(lsm.open_study(planted(factors={"rock": rock})))
    shown = {text.get_text().replace("\n", " ") for text in figure.axes[0].texts}
    assert set(names.values()) < shown


@pytest.mark.parametrize("count", [40, 64, 333])
def test_the_training_rows_spacing_is_their_mean_distance(samples, count):
    area = lsm.Applicability().fit(*samples.thin(count // 2, count - count // 2))
    assert area.spacing_ == pytest.approx(pdist(area.rows_.astype(float)).mean(), rel=1e-9)
