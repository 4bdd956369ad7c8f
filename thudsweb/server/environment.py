"""The settings that come from environment variables and from the data folder."""

import hashlib
import os
import secrets
import shutil
import stat
import sysconfig
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

_FLAGS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def flag(name: str) -> bool:
    text = os.environ.get(name, "").strip().lower() or "0"
    if text not in _FLAGS:
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {text!r}.")
    return _FLAGS[text]


def number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or not int(text):
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {text!r}.")
    return int(text)


def names(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def url(name: str, *schemes: str) -> str:
    text = os.environ.get(name, "").strip()
    if text and not text.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must start with {schemes[0]}://.")
    return text


def database(folder: Path) -> dict[str, Any]:
    if not (text := url("DATABASE_URL", "postgres", "postgresql", "sqlite")):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "thuds.sqlite3"}
    try:
        return dict(dj_database_url.parse(text))
    except ValueError:
        raise ImproperlyConfigured("DATABASE_URL cannot be read. Percent-encode any symbols in its password.") from None


def data_folder() -> Path:
    folder = Path(os.environ.get("THUDS_HOME") or platformdirs.user_data_dir("thudsweb")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "tmp").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {folder} for data: {error.strerror}. Set THUDS_HOME.") from error
    # Unpacking a backup gives the default permissions. A sticky folder, such as /tmp, is others' too.
    for path in (folder, folder / "datasets", folder / "secret-key", *folder.glob("thuds.sqlite3*")):
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077 and not mode & stat.S_ISVTX:
                path.chmod(mode & 0o700)
    return folder


def thuds_command() -> str:
    """`thuds` as it must be typed here: scripts/run does not put it on the PATH."""
    installed = Path(sysconfig.get_path("scripts"))
    if (found := shutil.which("thuds")) and Path(found).resolve().parent == installed.resolve():
        return "thuds"
    return str((installed.relative_to(Path.cwd()) if Path.cwd() in installed.parents else installed) / "thuds")


def secret_key(folder: Path) -> str:
    """THUDS_SECRET_KEY, or else a key that is made once and shared by every process that uses the data folder."""
    if key := os.environ.get("THUDS_SECRET_KEY"):
        return key
    file = folder / "secret-key"
    # The server and its workers may start together.
    with FileLock(folder / "secret-key.lock"):
        if not (file.exists() and file.stat().st_size):
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(50))
        return file.read_text().strip()


def assets_digest(*folders: Path) -> str:
    """It changes with any file in the folders, and with the package that brings the API page's files."""
    digest = hashlib.sha256(version("django-ninja").encode())
    for file in sorted(file for folder in folders for file in folder.rglob("*") if file.is_file()):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:10]
