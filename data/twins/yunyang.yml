title: The Yunyang twin
description: >-
  A county of folded ridges cut by a great river, with the paper's 20 factors and four zones,
  each with drivers of its own.
seed: 5
crs: EPSG:32649
north_west: [250000, 3484000]
cells: 5831382
cell_size: 25
landslides: 827

outline:
  extent: [68000, 86000]
  ellipses: [[0.44, 0.7, 0.36, 0.24], [0.54, 0.43, 0.39, 0.2], [0.56, 0.2, 0.27, 0.15]]
  ragged: 2300
  wavelength: 8000

terrain:
  elevation: [145, 1794]
  steepness: 0.085
  hillslope: 27
  variety: 0.15
  floor: 220
  river: [[-0.04, 0.36], [0.22, 0.4], [0.45, 0.44], [0.7, 0.41], [1.04, 0.46]]
  fall: 5
  flooded: 0.03
  folds: {strike: 68, wavelength: 15000, strength: 4.5}

layers:
  zones:
    kind: polygons
    mix: {north_of_river: 1, noise: 0.07}
    wavelength: 9000
    shares: {I: 24, II: 20, III: 16, IV: 40}
  rivers: {kind: channels, area: 120}
  villages: {kind: sites, count: 500, reach: 250, lowland: 0.5}
  roads: {kind: roads, between: villages, count: 260}
  anticlines: {kind: anticlines}
  synclines: {kind: synclines}
  lithology:
    kind: polygons
    mix: {folds: 1, elevation: -0.15, noise: 0.22}
    wavelength: 7000
    shares:
      {J3p: 9, J3sn: 14, J2s2: 20, J2s1: 13, J2x: 8, J1z: 9, T3xj: 9, T2b: 9, T1j: 5, T1d: 3, P3: 1}
  land_use:
    kind: classes
    mix: {height_above_river: 0.6, slope: 0.5, noise: 1}
    wavelength: 1000
    water: reservoir
    shares:
      {reservoir: 3, urban land: 0.7, rural settlements: 1.3, paddy field: 11, dry land: 24,
       grassland: 8, sparse woods: 10, shrub land: 12, forest: 30}
  ndvi:
    kind: surface
    mix: {height_above_river: 0.3, water: -4, noise: 1}
    wavelength: 1100
    quantiles: [-0.14, 0.5, 0.62, 0.71, 0.88]
  annual_temperature:
    kind: surface
    mix: {elevation: -1, north: -0.15, noise: 0.25}
    wavelength: 9000
    quantiles: [10.2, 15.1, 16.3, 17.2, 18.5]
  annual_rainfall:
    kind: surface
    mix: {elevation: 0.3, noise: 1}
    wavelength: 9000
    quantiles: [1123.7, 1185, 1264.8]
  aridity:
    kind: surface
    mix: {elevation: -0.5, noise: 1}
    wavelength: 8000
    quantiles: [0.698, 0.85, 0.952]
  moisture_index:
    kind: surface
    mix: {elevation: 0.6, noise: 1}
    wavelength: 10000
    quantiles: [14.5, 29, 53.47]
  population:
    kind: surface
    mix: {elevation: -0.5, noise: 1}
    wavelength: 5000
    quantiles: [89, 170, 230, 310, 695]
  hails:
    kind: surface
    mix: {slope: -0.2, elevation: -0.3, noise: 1}
    wavelength: 2500
    quantiles: [0, 4, 8, 12, 18, 78.2]

factors:
  elevation: {terrain: elevation}
  slope: {terrain: slope}
  aspect: {terrain: aspect}
  plan_curvature: {terrain: plan_curvature}
  profile_curvature: {terrain: profile_curvature}
  relief: {terrain: relief}
  twi: {terrain: twi}
  aridity: {raster: aridity.tif}
  moisture_index: {raster: moisture_index.tif}
  distance_to_rivers: {distance_to: rivers.gpkg}
  lithology: {vector: lithology.gpkg, column: unit}
  distance_to_anticlines: {distance_to: anticlines.gpkg}
  distance_to_synclines: {distance_to: synclines.gpkg}
  land_use: {raster: land_use.tif, categorical: true}
  ndvi: {raster: ndvi.tif}
  hails: {raster: hails.tif, unit: "%"}
  distance_to_roads: {distance_to: roads.gpkg}
  population: {raster: population.tif, unit: per km²}
  annual_temperature: {raster: annual_temperature.tif, unit: °C}
  annual_rainfall: {raster: annual_rainfall.tif, unit: mm}

zones:
  I: {landslides: 89, drivers: {ndvi: -1.5, slope: 0.5}}
  II: {landslides: 286, drivers: {distance_to_rivers: -1.4, elevation: -0.3, slope: 0.4}}
  III: {landslides: 44, drivers: {distance_to_roads: -1.8, hails: 0.5}}
  IV: {landslides: 408, drivers: {distance_to_synclines: -1.3, annual_rainfall: 0.6, slope: 0.4}}
