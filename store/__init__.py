"""Our own SQLite database. No other package writes SQL for it."""
