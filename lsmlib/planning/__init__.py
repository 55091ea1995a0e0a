"""From a class map to what a planner is handed: reach, exposure, polygons and sheets."""
