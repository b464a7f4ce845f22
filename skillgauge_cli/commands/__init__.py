"""One module for a command or a few of a kind. `main` names them, and none imports another."""
