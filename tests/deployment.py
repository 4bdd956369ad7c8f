"""A real deployment on private loopback ports, for tests and benchmarks. It signals only processes that it started."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
PATIENCE = 240  # a first run compiles the kernels, perhaps on a busy machine
ENDED = ("done", "failed", "cancelled")


def until(check: Callable[[], T | None], seconds: float = PATIENCE, every: float = 0.05) -> T:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(every)
    return value


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_folder() -> Path | None:
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def missing_services() -> list[str]:
    found = {"Redis": shutil.which("redis-server"), "PostgreSQL": postgres_folder()}
    return [name for name, place in found.items() if not place]


class Process:
    """A started command, which can be killed with all its children and started again."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        self.command, self.log, self._options = command, log, options
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        self.process = psutil.Process(self._popen.pid)

    def kill(self) -> None:
        """kill -9"""
        with suppress(psutil.NoSuchProcess):
            for each in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self._popen.wait()

    def stop(self, signal: int) -> int:
        self._popen.send_signal(signal)
        return self._popen.wait(PATIENCE)

    def wait_until(self, check: Callable[[], object]) -> None:
        until(lambda: self._popen.poll() is not None or check())
        if self._popen.poll() is not None:
            raise RuntimeError(f"{self.command} ended:\n{self.log.read_text()}")


class Deployment:
    """`thuds serve` alone or, given a number of `workers`, with Redis, PostgreSQL and that many worker processes.

    Further keywords are environment variables. `http` is a client for the server.
    """

    def __init__(self, workers: int | None = None, concurrency: int = 1, **environment: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="thuds-"))
        self.home = self.folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
        inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
        self.environment = inherited | {"THUDS_HOME": str(self.home)} | environment
        self.workers: list[Process] = []
        self._wanted_workers, self._concurrency = workers, concurrency
        self._processes: list[Process] = []

    def __enter__(self) -> Self:
        try:
            if self._wanted_workers is not None:
                self._start_redis()
                self._start_postgres()
            self.web = self._thuds("web", "serve", "--no-browser", "--port", str(self.port))
            self.web.wait_until(self.health)
            for _ in range(self._wanted_workers or 0):
                self.add_worker()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()
        for process in reversed(self._processes):
            if process.log.stem == "postgres":
                process.stop(3)  # unlike a kill, an immediate shutdown frees its shared memory
            process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def logs(self) -> str:
        return "".join(f"--- {each.log.stem}\n{each.log.read_text()}" for each in self._processes if each.log.exists())

    def health(self) -> dict[str, Any]:
        try:
            return self.http.get("/healthz").json()
        except httpx.TransportError:
            return {}

    def add_worker(self) -> Process:
        worker = self._thuds(f"worker-{len(self.workers)}", "worker", "--concurrency", str(self._concurrency))
        self.workers.append(worker)
        worker.wait_until(lambda: "is ready" in worker.log.read_text())
        return worker

    def get(self, path: str, **params: Any) -> Any:
        return _json(self.http.get(path, params=params))

    def post(self, path: str, **body: Any) -> Any:
        return _json(self.http.post(path, json=body))

    def upload(self, content: bytes, name: str = "orders.csv", **options: str) -> str:
        """The id of the dataset, once it is ready."""
        dataset = _json(self.http.post("/api/datasets", files={"file": (name, content)}, data=options))["id"]
        until(lambda: self.get(f"/api/datasets/{dataset}")["status"] != "importing")
        state = self.get(f"/api/datasets/{dataset}")
        assert state["status"] == "ready", state
        return dataset

    def start(self, dataset: str, **settings: Any) -> str:
        return self.post("/api/runs", dataset=dataset, **settings)["id"]

    def run(self, run: str) -> dict[str, Any]:
        return self.get(f"/api/runs/{run}")

    def reach(self, run: str, window: float) -> dict[str, Any]:
        """The run's state once it has stored this many windows, or has ended."""

        def state() -> dict[str, Any] | None:
            now = self.run(run)
            return now if now["next_window"] >= window or now["status"] in ENDED else None

        return until(state)

    def finish(self, run: str) -> list[dict[str, Any]]:
        state = self.reach(run, float("inf"))
        assert state["status"] == "done", state
        return self.windows(run)

    def windows(self, run: str) -> list[dict[str, Any]]:
        page = self.get(f"/api/runs/{run}/windows")
        windows = page["windows"]
        while page["more"]:
            page = self.get(f"/api/runs/{run}/windows", after=windows[-1]["window"])
            windows += page["windows"]
        return windows

    def socket_url(self, run: str) -> str:
        return f"ws://127.0.0.1:{self.port}/ws/runs/{run}"

    def command(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """Run `thuds ...` to its end, with this deployment's settings."""
        command = [sys.executable, "-m", "thudsweb", *arguments]
        return subprocess.run(command, env=self.environment, cwd=ROOT, input=stdin, text=True, capture_output=True)

    def _thuds(self, name: str, *arguments: str) -> Process:
        return self._start(name, [sys.executable, "-m", "thudsweb", *arguments], env=self.environment, cwd=ROOT)

    def _start(self, name: str, command: list[str], **options: Any) -> Process:
        self._processes.append(Process(command, self.folder / f"{name}.log", **options))
        return self._processes[-1]

    def _start_redis(self) -> None:
        port = str(free_port())
        self.redis = self._start(
            "redis", ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], cwd=self.folder
        )
        self.redis.wait_until(lambda: "Ready to accept" in self.redis.log.read_text())
        self.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"

    def _start_postgres(self) -> None:
        self.postgres, self.environment["DATABASE_URL"] = start_postgres(self.folder)
        self._processes.append(self.postgres)


def start_postgres(folder: Path) -> tuple[Process, str]:
    """A new server, and the URL of its superuser."""
    programs, data, port = postgres_folder(), folder / "postgres", str(free_port())
    data.mkdir(mode=0o700)
    options: dict[str, Any] = {"cwd": data}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        options["user"] = "postgres"
        folder.chmod(0o711)
        shutil.chown(data, "postgres")
    initdb = [f"{programs}/initdb", "-D", str(data), "-U", "thuds", "-A", "trust", "-E", "UTF8", "--no-sync"]
    subprocess.run([*initdb, "--locale=C"], check=True, capture_output=True, **options)
    command = [f"{programs}/postgres", "-D", str(data), "-h", "127.0.0.1", "-p", port, "-k", ""]
    server = Process(command, folder / "postgres.log", **options)
    server.wait_until(lambda: "ready to accept" in server.log.read_text())
    return server, f"postgres://thuds@127.0.0.1:{port}/postgres"


def is_setting(variable: str) -> bool:
    return variable.startswith(("THUDS_", "DJANGO_", "CELERY_")) or variable in ("REDIS_URL", "DATABASE_URL")


def _json(response: httpx.Response) -> Any:
    assert response.is_success, f"{response.status_code} {response.text[:2000]}"
    return json.loads(response.content)
