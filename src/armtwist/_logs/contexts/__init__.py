"""From a log's columns to features, and from features to a model of the rewards."""
