# The real data sets: credit, terms, and the study file of each. sources.tsv lists their files.
kaghan:
  title: Kaghan and Siran valleys, Pakistan
  credit: >-
    BGR and Geological Survey of Pakistan (BGR-EGHA/LSAT-TestData). Inventory: Torizin et al. 2017,
    doi:10.1007/s11069-017-2992-2. Geology: Calkins et al. 1975. Land cover: Fuchs and Khalid 2015.
    DEM: JAXA AW3D30.
  terms: No licence is stated.
  study:
    dem: AW3D30.tif
    inventory: {path: landslides.shp, date: Year_obs}
    factors:
      elevation: {terrain: elevation}
      slope: {terrain: slope}
      aspect: {terrain: aspect}
      plan_curvature: {terrain: plan_curvature}
      profile_curvature: {terrain: profile_curvature}
      relief: {terrain: relief, radius: 150}
      tpi: {terrain: tpi, radius: 300}
      twi: {terrain: twi}
      distance_to_streams: {terrain: distance_to_streams}
      geology: {vector: Geology.shp, column: Name}
      land_cover: {raster: Landcover.tif, categorical: true}
      distance_to_faults: {distance_to: Confirmed_faults.shp}

hong-kong:
  title: Hong Kong
  credit: >-
    Landslide points: Chen et al. 2023, Engineering Geology 327, 107342 (CLi-de/Meta_LSM). DEM and
    land cover: Lands Department, resampled by wiiiimm/hongkong-sandbox. Geology, regions and rain:
    Jian He (JianH-coding/PoLA).
  terms: >-
    Points: MIT. DEM and land cover: DATA.GOV.HK terms, with attribution. Geology, regions and rain:
    no licence is stated.
  study:
    dem: dem.tif
    inventory: {path: landslides.csv, x: X, y: Y, crs: "EPSG:2326"}
    zones: {path: Region.shp, column: Region}
    factors:
      elevation: {terrain: elevation}
      slope: {terrain: slope}
      aspect: {terrain: aspect}
      plan_curvature: {terrain: plan_curvature}
      profile_curvature: {terrain: profile_curvature}
      relief: {terrain: relief, radius: 150}
      tpi: {terrain: tpi, radius: 300}
      twi: {terrain: twi}
      distance_to_streams: {terrain: distance_to_streams}
      geology: {raster: Geology.tif, categorical: true}
      land_cover:
        raster: land_cover.tif
        categorical: true
        names: {1: woodland, 2: other vegetation, 3: barren, 4: water, 5: other land}
      rain:
        krige: {path: Rainstorm20080606.csv, x: X, y: Y, crs: "EPSG:2326"}
        column: Rainfall
        unit: mm

ecuador:
  title: Southern Ecuador
  credit: Muenchow et al. 2012 (Nowosad/spDataLarge).
  terms: CC0.
  study:
    dem: {path: ta.tif, band: 4}
    inventory: {path: landslides.csv, x: x, y: y, crs: "EPSG:32717"}
    boundary: {path: study_mask.geojson, crs: "EPSG:32717"}
    factors:
      elevation: {terrain: elevation}
      slope: {terrain: slope}
      aspect: {terrain: aspect}
      plan_curvature: {terrain: plan_curvature}
      profile_curvature: {terrain: profile_curvature}
      relief: {terrain: relief, radius: 50}
      tpi: {terrain: tpi, radius: 100}
      twi: {terrain: twi}
      distance_to_streams: {terrain: distance_to_streams, area: 0.1}

three-gorges:
  title: Three Gorges reservoir area, China
  credit: >-
    Song, Zhang and Dong (soeaxy/ThreeGorgesLandslideRisk). The inventory's origin is not stated.
  terms: No licence is stated.
  study:
    samples:
      {path: landslideSample.txt, label: Class, x: lon, y: lat, crs: "EPSG:4326", nodata: -9999}
    factors:
      elevation: {column: TGRA_DEM_P, unit: m}
      slope: {column: Slope, unit: °}
      aspect: {column: Aspect_rec, categorical: true}
      curvature: {column: curvature}
      distance_to_water: {column: water, unit: m}
      distance_to_roads: {column: road, unit: °}

wenchuan:
  title: Slope units after the 2008 Wenchuan earthquake, China
  credit: Yadav, Lombardo and Huser 2024, arXiv:2404.09156 (yadavrishikesh/JM.landslide).
  terms: MIT, by its DESCRIPTION file.
  study:
    samples: {path: slope_units.csv, label: presence, x: POINT_X, y: POINT_Y, crs: "EPSG:4326"}
    factors:
      slope: {column: slope_avg, unit: °}
      slope_spread: {column: slope_stdd, unit: °}
      relief: {column: relief, unit: m}
      twi: {column: TWI_avg}
      ruggedness: {column: VRM_avg}
      plan_curvature: {column: planCurv_a}
      profile_curvature: {column: profCurv_a}
      peak_ground_acceleration: {column: pga_avg}
      distance_to_streams: {column: distStream, unit: m}
      lithology: {column: litho, categorical: true}
