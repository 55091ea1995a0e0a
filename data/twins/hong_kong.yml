title: The Hong Kong twin
description: >-
  A hilly coast and its islands with the paper's 12 factors, 86 rain gauges, and dated landslides
  that follow each year's own rain.
seed: 3
crs: EPSG:2326
north_west: [800000, 848000]
cells: 1233000
cell_size: 30
landslides: 5268 # 4,665 from 2006 to 2016, and 603 from 2018 to 2020

outline:
  extent: [63000, 46500]
  ellipses:
    - [0.48, 0.72, 0.25, 0.2]
    - [0.26, 0.6, 0.12, 0.12]
    - [0.6, 0.52, 0.12, 0.13]
    - [0.8, 0.62, 0.12, 0.12]
    - [0.7, 0.85, 0.11, 0.07]
    - [0.14, 0.2, 0.11, 0.1]
    - [0.26, 0.28, 0.09, 0.09]
    - [0.61, 0.23, 0.09, 0.08]
    - [0.46, 0.12, 0.03, 0.055]
    - [0.75, 0.38, 0.035, 0.08]
    - [0.76, 0.09, 0.025, 0.025]
    - [0.92, 0.4, 0.025, 0.04]
    - [0.92, 0.87, 0.025, 0.03]
    - [0.35, 0.1, 0.02, 0.03]
  ragged: 950
  wavelength: 2400

terrain:
  elevation: [0, 957]
  steepness: 0.14
  hillslope: 27
  variety: 0.55
  tilt: [0.2, -0.6]
  floor: 130

layers:
  towns: {kind: sites, count: 500, reach: 60}
  roads: {kind: roads, between: towns, count: 400}
  faults:
    kind: traces
    lines:
      - [[0.05, 0.2], [0.4, 0.55], [0.75, 0.98]]
      - [[0.2, 0.15], [0.6, 0.58], [0.9, 0.9]]
      - [[0.15, 0.5], [0.35, 0.72], [0.55, 0.97]]
      - [[0.45, 0.1], [0.7, 0.4], [0.95, 0.72]]
      - [[0.35, 0.88], [0.55, 0.5], [0.72, 0.12]]
      - [[0.62, 0.9], [0.78, 0.62], [0.9, 0.4]]
      - [[0.08, 0.35], [0.18, 0.22], [0.26, 0.1]]
  lithology:
    kind: polygons
    mix: {north: -0.4, elevation: 0.4, noise: 1}
    wavelength: 5500
    shares: {metamorphic rock: 1, sedimentary rock: 14, granite: 35, tuff: 42, lava: 8}
  land_cover:
    kind: classes
    mix: {elevation: 0.8, slope: 0.6, noise: 0.7}
    wavelength: 1200
    shares: {water: 2, impervious: 17, cropland: 6, forest: 48, shrub: 15, grassland: 11, bare land: 1}
  ndvi:
    kind: surface
    mix: {slope: 0.5, height_above_river: 0.4, summits: -0.3, noise: 1}
    wavelength: 900
    quantiles: [-0.15, 0.17, 0.25, 0.31, 0.45]
  gauges:
    kind: gauges
    mix: {east: 0.6, noise: 1}
    wavelength: 18000
    count: 86
    quantiles: [1500, 1750, 2050]
    years:
      {2006: 1.05, 2007: 0.8, 2008: 1.5, 2009: 0.95, 2010: 1, 2011: 0.7, 2012: 0.8, 2013: 1.05,
       2014: 1.2, 2015: 0.85, 2016: 1.2, 2018: 1, 2019: 1, 2020: 1.05}

factors:
  elevation: {terrain: elevation}
  slope: {terrain: slope}
  aspect: {terrain: aspect}
  curvature: {terrain: curvature}
  twi: {terrain: twi}
  spi: {terrain: spi}
  sti: {terrain: sti}
  lithology: {vector: lithology.gpkg, column: unit}
  distance_to_faults: {distance_to: faults.gpkg}
  land_cover: {raster: land_cover.tif, categorical: true}
  ndvi: {raster: ndvi.tif}
  distance_to_roads: {distance_to: roads.gpkg}

drivers:
  slope: 1.1
  elevation: 0.3
  curvature: -0.25
  ndvi: -0.25
  lithology: {tuff: 0.5, lava: 0.7, sedimentary rock: -0.3}
  land_cover: {water: -5, impervious: -2, cropland: -1, shrub: 0.4, grassland: 0.6, bare land: 0.8}
storms: {gauges: gauges, exponent: 5, later: 603, first_later_year: 2018}
