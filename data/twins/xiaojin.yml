title: The Xiaojin twin
description: >-
  An alpine county with the paper's 19 factors, where seismic intensity has no effect of its own
  but decides whether steep or gentle slopes fail.
seed: 2
crs: EPSG:32648
north_west: [210000, 3515000]
cells: 1709680
cell_size: 60
landslides: 616

outline:
  extent: [90000, 114000]
  ellipses: [[0.55, 0.72, 0.25, 0.23], [0.56, 0.33, 0.38, 0.26], [0.27, 0.4, 0.21, 0.19]]
  ragged: 3000
  wavelength: 11000

terrain:
  elevation: [1990, 6250]
  steepness: 0.42
  hillslope: 36
  variety: 0.16
  tilt: [0.35, 0.2]
  floor: 170
  river: [[0.6, 0.9], [0.53, 0.7], [0.56, 0.52], [0.45, 0.38], [0.22, 0.4], [-0.04, 0.33]]
  fall: 1500

layers:
  rivers: {kind: channels, area: 45}
  settlements: {kind: sites, count: 300, reach: 160}
  roads: {kind: roads, between: settlements, count: 90}
  faults:
    kind: traces
    lines: [[[0.97, 0.0], [1.06, 0.5], [1.25, 1.0]]]
  lithology:
    kind: polygons
    mix: {elevation: 0.3, north: 0.3, noise: 1}
    wavelength: 11000
    shares: {soft rock: 5, mixed soft and hard rock: 8, softer rock: 55, hard rock: 32}
  seismic_intensity:
    kind: polygons
    mix: {east: 1, north: -0.3, noise: 0.08}
    wavelength: 30000
    shares: {VI: 40, VII: 44, VIII: 16}
  land_use:
    kind: classes
    mix: {elevation: 1, height_above_river: 0.3, noise: 0.4}
    wavelength: 1500
    shares: {built land: 0.5, farmland: 2.5, forest: 67, grassland: 27, snow and rock: 3}
  ndvi: {kind: surface, mix: {noise: 1}, wavelength: 1200, quantiles: [0, 0.42, 0.58, 0.7, 0.92]}
  soil_erosion:
    kind: classes
    mix: {noise: 1}
    wavelength: 1500
    shares: {slight: 45, light: 28, moderate: 18, strong: 9}
  gauges:
    kind: gauges
    mix: {east: 1, noise: 0.7}
    wavelength: 30000
    count: 40
    quantiles: [520, 613, 760]
  hails:
    kind: surface
    mix: {elevation: -0.6, height_above_river: -0.5, noise: 0.8}
    wavelength: 4000
    quantiles: [0, 0.5, 1.5, 3, 7, 45]

factors:
  elevation: {terrain: elevation}
  slope: {terrain: slope}
  aspect: {terrain: aspect}
  profile_curvature: {terrain: profile_curvature}
  plan_curvature: {terrain: plan_curvature}
  tpi: {terrain: tpi, radius: 720}
  lithology: {vector: lithology.gpkg, column: unit}
  seismic_intensity: {vector: seismic_intensity.gpkg, column: unit}
  distance_to_faults: {distance_to: faults.gpkg}
  land_use: {raster: land_use.tif, categorical: true}
  ndvi: {raster: ndvi.tif}
  soil_erosion: {raster: soil_erosion.tif, categorical: true}
  precipitation: {krige: {path: gauges.csv, x: X, y: Y, crs: "EPSG:32648"}, column: mm, unit: mm}
  distance_to_rivers: {distance_to: rivers.gpkg}
  spi: {terrain: spi}
  twi: {terrain: twi}
  hails: {raster: hails.tif, unit: "%"}
  distance_to_settlements: {distance_to: settlements.gpkg}
  distance_to_roads: {distance_to: roads.gpkg}

drivers:
  distance_to_roads: -0.6
  elevation: -0.5
  hails: 0.4
  slope: 0.2
  lithology: {soft rock: 0.6, mixed soft and hard rock: 0.4, hard rock: -0.6}
interaction:
  factor: seismic_intensity
  partner: slope
  effects: {VI: -1.1, VII: 1.1, VIII: 1.5}
noise: [ndvi, soil_erosion]
