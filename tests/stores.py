"""A shop's own servers, for sources to pull from: real ones, on private loopback ports."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
import pymysql
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.deployment import ROOT, Process, free_port, start_postgres

PASSWORD = "marmalade-on-toast"


def program(name: str) -> str | None:
    """.ci/run puts what Debian lacks in .tools."""
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(ROOT / ".tools/bin")]))


class Store:
    """`address` is for a user that can only read. `outage` takes the store away for a while."""

    programs: tuple[str, ...] = ()
    address: str
    server: Process

    def is_ready(self) -> bool:
        raise NotImplementedError

    def close(self) -> None:
        self.server.kill()

    @contextmanager
    def outage(self) -> Iterator[None]:
        self.close()
        try:
            yield
        finally:
            self.server.start()
            self.server.wait_until(self.is_ready)


class Database(Store):
    """`owner_address` is for a user that can do anything."""

    owner_address: str
    time_type, marker = "timestamp", "%s"

    def connect(self) -> Any:
        raise NotImplementedError

    def is_ready(self) -> bool:
        with suppress(psycopg.OperationalError, pymysql.OperationalError):
            self.connect().close()
            return True
        return False

    def run(self, *statements: str) -> list[Any]:
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            rows = list(cursor.fetchall()) if cursor.description else []
            connection.commit()
            return rows

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        with closing(self.connect()) as connection:
            markers = ", ".join([self.marker] * len(rows[0]))
            connection.cursor().executemany(f"INSERT INTO {table} VALUES ({markers})", rows)
            connection.commit()


class PostgreSQL(Database):
    def __init__(self, folder: Path) -> None:
        self.server, self.owner_address = start_postgres(folder)
        self.run(f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
        self.address = self.owner_address.replace("//thuds@", f"//reader:{PASSWORD}@")

    def connect(self) -> Any:
        return psycopg.connect(self.owner_address)

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        with self.connect() as connection, connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def close(self) -> None:
        self.server.stop(signal.SIGQUIT)


class MariaDB(Database):
    programs = ("mariadbd", "mariadb-install-db")
    time_type = "datetime"

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        options = ["--no-defaults", f"--datadir={folder}/mariadb", "--innodb-log-file-size=8M"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        install = [str(program("mariadb-install-db")), *options, "--auth-root-authentication-method=normal"]
        subprocess.run([*install, "--skip-name-resolve"], check=True, capture_output=True)
        listen = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={folder}/mariadb.sock"]
        self.server = Process([str(program("mariadbd")), *options, *listen], folder / "mariadb.log")
        self.server.wait_until(self.is_ready)
        self.run(f"GRANT SELECT ON test.* TO reader@localhost IDENTIFIED BY '{PASSWORD}'")
        self.owner_address = f"mysql://root@127.0.0.1:{self.port}/test"
        self.address = self.owner_address.replace("root", f"reader:{PASSWORD}")

    def connect(self) -> Any:
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database="test")


class Local(Store):
    path: Path

    def close(self) -> None:
        pass

    @contextmanager
    def outage(self) -> Iterator[None]:
        moved = self.path.rename(self.path.with_suffix(".away"))
        try:
            yield
        finally:
            moved.rename(self.path)


class SQLite(Local, Database):
    time_type, marker = "text", "?"

    def __init__(self, folder: Path) -> None:
        self.path = folder / "shop #1.db"
        self.address = self.owner_address = f"sqlite:///{self.path}"

    def connect(self) -> Any:
        return sqlite3.connect(self.path, timeout=60)


class Folder(Local):
    def __init__(self, folder: Path) -> None:
        self.path = folder / "exports"
        self.path.mkdir()
        self.address = str(self.path)

    def put(self, key: str, content: bytes) -> None:
        """Dated a little earlier, so that no pull waits to see whether the file still grows."""
        (self.path / key).parent.mkdir(parents=True, exist_ok=True)
        (draft := self.path / "draft.tmp").write_bytes(content)
        os.utime(draft, (written := draft.stat().st_mtime - 60, written))
        draft.rename(self.path / key)


class Bucket(Store):
    """SeaweedFS."""

    programs = ("weed",)

    def __init__(self, folder: Path) -> None:
        identity = {"name": "shop", "credentials": [{"accessKey": "shopkey", "secretKey": PASSWORD}]}
        (folder / "s3.json").write_text(
            json.dumps({"identities": [identity | {"actions": ["Admin", "Read", "Write"]}]})
        )
        (data := folder / "seaweed").mkdir()
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        command = [str(program("weed")), "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        command += [f"-dir={data}", "-master.volumeSizeLimitMB=256", "-s3", f"-s3.config={folder}/s3.json"]
        command += [
            f"-filer.localSocket={folder}/filer.sock",
            f"-s3.localSocket={folder}/s3.sock",
            "-s3.port.iceberg=0",
        ]
        command += [f"-{name}={port}" for name, port in ports.items()]
        self.server = Process(command, folder / "seaweed.log", cwd=data)
        self._sockets = [Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock") for part in parts]
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self.address = f"s3://shopkey:{PASSWORD}@shop/exports?endpoint={endpoint}"
        self._store = S3Store(
            "shop",
            endpoint=endpoint,
            access_key_id="shopkey",
            secret_access_key=PASSWORD,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )
        self.server.wait_until(self.is_ready)

    def is_ready(self) -> bool:
        """An administrator's first object makes the bucket."""
        with suppress(BaseError, OSError):
            self._store.put("outside.csv", b"not under the prefix")
            return True
        return False

    def close(self) -> None:
        super().close()
        for socket in self._sockets:
            socket.unlink(missing_ok=True)

    def put(self, key: str, content: bytes) -> None:
        self._store.put(f"exports/{key}", content)
