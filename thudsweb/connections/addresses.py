"""A connection's address: which kind it is, whether it is well formed, and which parts of it are secret."""

import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from django.db import models

from miner.errors import InputError


class Kind(models.TextChoices):
    POSTGRESQL = "postgresql", "PostgreSQL"
    MYSQL = "mysql", "MySQL"
    SQLITE = "sqlite", "SQLite"
    FOLDER = "folder", "Folder"
    BUCKET = "bucket", "Bucket"
    CHANNEL = "channel", "Alert channel"


DATABASES = (Kind.POSTGRESQL, Kind.MYSQL, Kind.SQLITE)
EXAMPLES = (
    "postgresql://USER:PASSWORD@HOST/DATABASE",
    "mysql://USER:PASSWORD@HOST/DATABASE",
    "sqlite:////full/path/shop.db",
    "s3://KEY:SECRET@BUCKET/PREFIX?region=REGION&endpoint=URL",
    "/full/path/of/a/folder",
)
_SCHEMES = {
    "postgresql": Kind.POSTGRESQL,
    "postgres": Kind.POSTGRESQL,
    "mysql": Kind.MYSQL,
    "mariadb": Kind.MYSQL,
    "sqlite": Kind.SQLITE,
    "s3": Kind.BUCKET,
}
# The extra that each kind needs, and a module of it.
_DRIVERS = {
    Kind.POSTGRESQL: ("sql", "sqlalchemy"),
    Kind.SQLITE: ("sql", "sqlalchemy"),
    Kind.MYSQL: ("mysql", "pymysql"),
    Kind.BUCKET: ("s3", "obstore"),
}
_BUCKET_OPTIONS = ("endpoint", "region", "credentials")
_SECRET_OPTION = re.compile("pass|secret|token|key|sig|auth", re.IGNORECASE)


def kind_of(address: str, is_channel: bool = False) -> Kind:
    """No refusal quotes the address."""
    if is_channel:
        return Kind.CHANNEL
    if Path(address).is_absolute():
        return Kind.FOLDER
    if kind := _SCHEMES.get(address.partition("://")[0]):
        return kind
    raise InputError(f"The address must be like one of these: {', '.join(EXAMPLES)}")


def check(address: str, kind: Kind) -> None:
    """Refuse what can be seen to be wrong without contacting anything."""
    if not address.isprintable():
        raise InputError("The address must be one line of text.")
    if kind == Kind.CHANNEL:
        from apprise import Apprise

        if not Apprise.instantiate(address):
            raise InputError("Apprise cannot use this address. Its documentation gives the form for each service.")
    elif kind == Kind.SQLITE:
        if not sqlite_file(address).is_absolute():
            raise InputError(f"Give the file's full path, as in {EXAMPLES[2]}")
    elif kind != Kind.FOLDER:
        _check_url(address, kind)


def require_driver(kind: Kind) -> None:
    if kind in _DRIVERS and not find_spec(_DRIVERS[kind][1]):
        extra = _DRIVERS[kind][0]
        raise InputError(f'The server lacks the driver for {kind.label}. Install it with: pip install ".[{extra}]"')


def sqlite_file(address: str) -> Path:
    return Path(address.removeprefix("sqlite:///"))


def secrets_in(address: str, kind: Kind) -> set[str]:
    if kind in (Kind.FOLDER, Kind.SQLITE):
        return set()
    rest = address.partition("://")[2]
    user, _, password = rest.rpartition("@")[0].partition(":")
    options = re.findall(r"[?&]([^=&]+)=([^&]*)", rest)
    parts = {address, password, *(value for option, value in options if _SECRET_OPTION.search(option))}
    if kind == Kind.BUCKET:
        parts.add(user)
    if kind == Kind.CHANNEL:
        # Each service has its tokens in another place: the user, the host, the path or the query.
        parts |= {part for part in re.split("[:/@?&=]", rest) if len(part) >= 8}
    return parts | set(map(unquote, parts))


def _check_url(address: str, kind: Kind) -> None:
    try:
        url = urlsplit(address)
        # Libraries would take a part of the password for the host, and quote it in their errors.
        is_clear = url.port != 0 and address.count("@") == url.netloc.count("@") <= 1 and "#" not in address
    except ValueError:
        is_clear = False
    if not is_clear:
        raise InputError(
            "The address cannot be read. In its password, write @ as %40, / as %2F, ? as %3F and # as %23."
        )
    if kind == Kind.BUCKET:
        options = dict(parse_qsl(url.query))
        if not url.hostname or set(options) - set(_BUCKET_OPTIONS) or options.get("credentials", "aws") != "aws":
            raise InputError(f"A bucket's address is like {EXAMPLES[3]}, or has credentials=aws in place of the key.")
