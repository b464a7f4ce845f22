"""What a team shares, and the PostgreSQL server through which it does so."""
