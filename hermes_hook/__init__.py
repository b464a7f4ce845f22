"""What is copied into an agent's home. Standard library only."""
