title: The Duwen twin
description: >-
  A deep mountain valley with the paper's 20 factors, whose classes follow Table 2 in their shares
  of area and of landslides.
seed: 3
crs: EPSG:32648
north_west: [335000, 3489000]
cells: 1024455
cell_size: 30
landslides: 493

outline:
  extent: [25500, 60000]
  ellipses: [[0.58, 0.79, 0.34, 0.18], [0.44, 0.52, 0.36, 0.24], [0.52, 0.22, 0.39, 0.19]]
  ragged: 900
  wavelength: 4500

terrain:
  elevation: [734, 5280]
  steepness: 0.5
  hillslope: 32
  variety: 0.14
  tilt: [-0.2, 0.25]
  floor: 50
  gorge: 0.6
  river_area: 20
  river: [[0.75, 1.02], [0.62, 0.82], [0.42, 0.62], [0.4, 0.38], [0.45, 0.2], [0.7, 0.13], [1.03, 0.1]]
  fall: 600
  flooded: 0.0115

layers:
  rivers: {kind: channels, area: 20}
  streams: {kind: channels, area: 0.45}
  villages: {kind: sites, count: 2300, reach: 160, lowland: 1.2, clustering: 1.1}
  hydropower_stations: {kind: sites, count: 20, reach: 8, lowland: 2.5, clustering: 0}
  roads: {kind: roads, between: villages, count: 90}
  faults:
    kind: traces
    lines:
      - [[0.1, 0.42], [0.42, 0.64], [0.7, 1.0]]
      - [[0.3, 0.53], [0.52, 0.72], [0.82, 0.97]]
      - [[0.0, 0.12], [0.42, 0.3], [1.0, 0.52]]
      - [[0.1, 0.08], [0.48, 0.22], [1.0, 0.41]]
      - [[0.3, 0.04], [0.65, 0.14], [1.0, 0.27]]
      - [[0.44, 0.22], [0.39, 0.42], [0.43, 0.6]]
  aspect: {kind: aspect}
  lithology:
    kind: polygons
    mix: {north: 0.8, elevation: 0.3, noise: 1}
    wavelength: 6000
    shares: [Loose deposits, Very soft rock, Soft rock, Hard rock, Very hard rock]
  stratigraphy:
    kind: polygons
    mix: {north: 0.6, east: -0.45, elevation: 0.2, noise: 0.8}
    wavelength: 5000
    shares:
      [Quaternary, Jurassic, Neogene, Triassic, Carboniferous, Devonian, Sinian, Permian, Silurian,
       Archean]
  seismic_intensity:
    kind: polygons
    mix: {north: 1, east: -0.45, noise: 0.1}
    wavelength: 15000
    shares: [Ⅺ, Ⅹ, Ⅸ, Ⅷ]
  annual_rainfall:
    kind: surface
    mix: {north: -0.4, height_above_river: 0.15, noise: 1}
    wavelength: 5500
    quantiles: [740, 1300]
  land_cover:
    kind: classes
    mix: {elevation: 1, slope: 0.15, noise: 0.35}
    wavelength: 700
    shares: [Water bodies, Artificial surface, Farmland, Forestland, Grassland]
    water: Water bodies
  ndvi:
    kind: surface
    mix: {summits: -0.6, height_above_river: 0.45, water: -3, noise: 0.8}
    wavelength: 1100
    quantiles: [-0.1, 0.95]
  soil_erosion:
    kind: classes
    mix: {elevation: 1, height_above_river: 0.3, noise: 0.45}
    wavelength: 900
    shares: ["16", "14", "13", "12", "15", "11", "31", "32", "33", "34", "35"]
    water: "11"

factors:
  elevation: {terrain: elevation, breaks: [1000, 1400, 1800, 2200, 2600]}
  slope: {terrain: slope, breaks: [12.58, 27.06, 36.79, 44.57, 52.98]}
  aspect: {raster: aspect.tif, circular: true, unit: °}
  plan_curvature: {terrain: plan_curvature, breaks: [-0.001, 0.001]}
  profile_curvature: {terrain: profile_curvature, breaks: [-0.001, 0.001]}
  relief: {terrain: relief, breaks: [8.92, 16.52, 22.97, 30.94, 43.98]}
  twi: {terrain: twi, breaks: [4.51, 5.67, 7.18, 9.54]}
  lithology: {vector: lithology.gpkg, column: unit}
  seismic_intensity: {vector: seismic_intensity.gpkg, column: unit}
  distance_to_faults: {distance_to: faults.gpkg, breaks: [500, 1000, 1500, 2000, 2500, 3000]}
  stratigraphy: {vector: stratigraphy.gpkg, column: unit}
  distance_to_rivers:
    distance_to: rivers.gpkg
    breaks: [200, 400, 600, 800, 1000, 1200, 1400, 1600, 1800, 2000]
  distance_to_streams: {distance_to: streams.gpkg, breaks: [100, 200, 300, 400, 500]}
  annual_rainfall: {raster: annual_rainfall.tif, unit: mm, breaks: [800, 900, 1000, 1100]}
  land_cover: {raster: land_cover.tif, categorical: true}
  ndvi: {raster: ndvi.tif, breaks: [0.25, 0.49, 0.66, 0.79]}
  soil_erosion: {raster: soil_erosion.tif, categorical: true}
  distance_to_roads:
    distance_to: roads.gpkg
    breaks: [200, 400, 600, 800, 1000, 1200, 1400, 1600]
  residential_density:
    density_of: villages.gpkg
    radius: 2000
    breaks: [1.07, 3.07, 5.37, 8.10, 12.34]
  distance_to_hydropower_stations:
    distance_to: hydropower_stations.gpkg
    breaks: [500, 1000, 1500, 2000, 2500, 3000]

table:
  name: table_2
  rows:
    elevation: Altitude (m)
    slope: Slope (°)
    aspect: Aspect
    plan_curvature: Plan curvature
    profile_curvature: Profile curvature
    relief: Degree of relief (m)
    twi: TWI
    lithology: Lithology
    seismic_intensity: Seismic intensity
    distance_to_faults: Distance from fault zones (m)
    stratigraphy: Stratigraphy
    distance_to_rivers: Distance from main rivers (m)
    distance_to_streams: Distance from streams (m)
    annual_rainfall: Annual rainfall (mm)
    land_cover: Land cover
    ndvi: NDVI
    soil_erosion: Soil erosion intensity
    distance_to_roads: Distance from roads (m)
    residential_density: Residential kernel density
    distance_to_hydropower_stations: Distance from hydropower stations (m)
