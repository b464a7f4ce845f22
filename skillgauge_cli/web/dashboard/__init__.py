"""The pages of `skillgauge serve`: drawn on the server, with no script."""
