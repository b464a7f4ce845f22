"""The sweep that finds what changed, and its schedule."""
