"""The page on which a round of a benchmark is reviewed: served, or as one file."""
