"""What a case can ask of a run. Adding a kind of check is one class, listed in `kinds`."""
