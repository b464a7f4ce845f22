"""Results in the shapes and words that people and programs read."""
