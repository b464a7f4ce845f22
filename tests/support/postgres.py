"""Starts and stops a throw-away PostgreSQL."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def programs():
    """The folder that holds initdb and pg_ctl."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).parent for initdb in found if initdb), None)


class Postgres:
    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="skillgauge-pg-")
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._run(
            "initdb", "--auth=trust", "--username=team", "--encoding=UTF8", "--locale=C", "--no-sync"
        ).check_returncode()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", f"{self._folder}/data", *arguments]
        return subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True)

    def start(self):
        if self._run("pg_ctl", "status").returncode:
            options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
            self._run("pg_ctl", "-o", options, "-l", f"{self._folder}/log", "start").check_returncode()

    def stop(self):
        """As a power cut would."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def new_database(self):
        name, server = f"t{uuid.uuid4().hex}", f"postgresql://team:pg-Secret-9@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        self.url = f"{server}/{name}"

    def rows(self, query):
        with psycopg.connect(self.url) as connection:
            return connection.execute(query).fetchall()
