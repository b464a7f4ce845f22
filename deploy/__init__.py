"""Templates of the user service, and the set-up inside a container."""
