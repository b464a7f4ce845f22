"""Templates of the user service."""
