"""The dashboard and the viewer of a benchmark, on one server."""
