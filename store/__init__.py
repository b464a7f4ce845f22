"""Our own SQLite database: its queries and migrations. No other package writes SQL for it.

sqlite-utils runs the migrations and serves the cold tables, which are those that get a row only when the
owner asks for something: `evaluations`, `checkups`, `judge_answers`, `opinions`, `dismissed` and `muted`.
Write them in `Store.changing`, and read them through `Store.table`.

The rest is plain SQL: the tables that scoring or a team's sync fills, a statement that joins tables or goes
by row id, and whatever `tick`, `scan` or a listing runs, even on a cold table, since importing sqlite-utils
would add a tenth of a second to each.
"""
