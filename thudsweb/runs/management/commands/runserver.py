"""Django's own development server has neither sockets nor a worker, so `runserver` starts the real one."""

import os
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from watchfiles import run_process


class Command(BaseCommand):
    help = "Start thuds serve, and restart it when the code changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("addrport", nargs="?", default="8000", help="a port, or host:port")
        parser.add_argument("--noreload", action="store_true", help="do not restart when the code changes")

    def handle(self, *args: Any, addrport: str, noreload: bool, **options: Any) -> None:
        host, _, port = addrport.rpartition(":")
        # A new process, because the settings depend on the address and this one has already read them.
        command = [sys.executable, "-m", "thudsweb", "serve", "--no-browser"]
        command += ["--host", host.strip("[]") or "127.0.0.1", "--port", port]
        if noreload:
            os.execv(sys.executable, command)
        folders = [settings.BASE_DIR / name for name in ("miner", "thudsweb", "templates", "static")]
        run_process(*filter(Path.exists, folders), target=shlex.join(command), target_type="command")
