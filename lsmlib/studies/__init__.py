"""From a study file, or the name of a real data set, to a study."""
