title: The Wushan twin
description: >-
  A reservoir gorge with the paper's 14 factors and 165 landslide polygons, whose classes follow
  Table 1 in their shares of area and of landslides.
seed: 4
crs: EPSG:32649
north_west: [366000, 3444000]
cells: 397289
cell_size: 25
landslides: 165
footprints: {cells: 25212, smallest: 3, largest: 1696}

outline:
  extent: [33000, 14500]
  ellipses: [[0.24, 0.42, 0.2, 0.29], [0.5, 0.56, 0.22, 0.33], [0.77, 0.5, 0.19, 0.3]]
  ragged: 550
  wavelength: 2500

terrain:
  elevation: [145, 1800]
  steepness: 0.24
  hillslope: 24
  variety: 0.25
  tilt: [1.0, 0]
  floor: 260
  river: [[-0.03, 0.33], [0.2, 0.38], [0.42, 0.56], [0.58, 0.6], [0.76, 0.46], [1.03, 0.5]]
  fall: 5
  flooded: 0.075
  water_is_mapped: false

layers:
  rivers: {kind: channels, area: 8}
  gullies: {kind: channels, area: 0.1}
  faults:
    kind: traces
    lines:
      - [[0.03, 0.4], [0.3, 0.5], [0.6, 0.75]]
      - [[0.05, 0.26], [0.35, 0.42], [0.7, 0.68]]
      - [[0.1, 0.55], [0.35, 0.66], [0.5, 0.85]]
      - [[0.35, 0.3], [0.6, 0.5], [0.92, 0.52]]
      - [[0.5, 0.42], [0.52, 0.6], [0.56, 0.85]]
      - [[0.62, 0.32], [0.78, 0.4], [0.95, 0.4]]
      - [[0.08, 0.36], [0.22, 0.34], [0.36, 0.24]]
  lithology:
    kind: polygons
    mix: {east: 0.8, elevation: 0.4, noise: 0.8}
    wavelength: 3500
    shares: [L4, L2, L1, L3, L6, L5, L7]
  bedding: {kind: bedding}

factors:
  elevation: {terrain: elevation, breaks: [300, 450, 750]}
  slope: {terrain: slope, breaks: [6, 15, 24, 33, 51]}
  aspect: {terrain: aspect, breaks: [45, 90, 135, 180, 225, 270, 315]}
  curvature: {terrain: curvature, breaks: [-1, 3, 7]}
  plan_curvature: {terrain: plan_curvature, breaks: [-1.5, 1.5]}
  profile_curvature: {terrain: profile_curvature, breaks: [-2, 2]}
  spi: {terrain: spi, breaks: [2, 4, 8]}
  twi: {terrain: twi, breaks: [4.5, 6.5, 8.5]}
  roughness: {terrain: roughness, breaks: [1.2, 1.4, 1.6]}
  lithology: {vector: lithology.gpkg, column: unit}
  bedding_structure: {bedding: {dip: dip.tif, dip_direction: dip_direction.tif}}
  distance_to_faults: {distance_to: faults.gpkg, breaks: [450, 900, 1750]}
  distance_to_rivers: {distance_to: rivers.gpkg, breaks: [150, 300, 650, 950, 1550]}
  distance_to_gullies: {distance_to: gullies.gpkg, breaks: [150, 350, 500, 900]}

table:
  name: table_1
  exchange: [curvature]
  rows:
    elevation: Altitude (m)
    slope: Slope (°)
    aspect: Aspect (°)
    curvature: Curvature
    plan_curvature: Plan curvature
    profile_curvature: Profile curvature
    spi: Stream power index (SPI)
    twi: Topographic wetness index (TWI)
    roughness: Terrain roughness index (TRI)
    lithology: Lithology (L)
    bedding_structure: Bedding structure (BS)
    distance_to_faults: Distance to faults (m)
    distance_to_rivers: Distance to rivers (m)
    distance_to_gullies: Distance to gully (m)
