"""Full mode: lint, judge, alignment, blame and advice for one skill."""
