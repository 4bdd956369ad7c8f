"""One settings file for every mode. docs/deployment.md lists the environment variables."""

import os
import ssl
from importlib.resources import files
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from thudsweb.server import environment

# A wheel holds templates/ and static/ inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).resolve().parent
BASE_DIR = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

THUDS_HOME = environment.data_folder()
THUDS_MAX_UPLOAD = environment.number("THUDS_MAX_UPLOAD_MB", 2048) << 20
THUDS_MIN_FREE = environment.number("THUDS_MIN_FREE_MB", 64) << 20
THUDS_KEEP_WINDOWS = environment.number("THUDS_KEEP_WINDOWS", 5000)
THUDS_METRICS_TOKEN = os.environ.get("THUDS_METRICS_TOKEN", "")
REDIS_URL = environment.url("REDIS_URL", "redis", "rediss")

# Who may connect

THUDS_HOSTS = environment.names("THUDS_HOSTS")
THUDS_PROXIES = environment.names("THUDS_PROXIES")
THUDS_PUBLIC_URL = environment.url("THUDS_PUBLIC_URL", "https", "http").rstrip("/")
THUDS_TLS = environment.flag("THUDS_TLS")
if "*" in THUDS_HOSTS:
    raise ImproperlyConfigured("THUDS_HOSTS must name the hosts that users type; * would let any site in.")
# `thuds serve` sets THUDS_LOOPBACK when it binds to loopback. Any other way to start requires accounts.
THUDS_ACCOUNTS = bool(
    environment.flag("THUDS_ACCOUNTS")
    or THUDS_HOSTS
    or THUDS_PROXIES
    or THUDS_TLS
    or not environment.flag("THUDS_LOOPBACK")
)

DEBUG = environment.flag("THUDS_DEBUG")
SECRET_KEY = environment.secret_key(THUDS_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *THUDS_HOSTS, *environment.names("THUDS_BOUND_HOST")]

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = THUDS_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = THUDS_TLS
SECURE_HSTS_SECONDS = 365 * 86_400 if THUDS_TLS else 0
# From any address: behind Docker's port mapping the proxy's is not the one expected, and a liar harms only itself.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if THUDS_TLS else None
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]

LOGIN_URL = "access:sign-in"
LOGIN_REDIRECT_URL = "/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# The application

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "thudsweb.access",
    "thudsweb.connections",
    "thudsweb.datasets",
    "thudsweb.sources",
    "thudsweb.streams",
    "thudsweb.runs",
    "thudsweb.explore",
    "thudsweb.alerts",
    "django.contrib.staticfiles",
    "ninja",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "thudsweb.access.middleware.GuardMiddleware",
    "thudsweb.server.assets.AssetMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "thudsweb.access.middleware.IdentityMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "thudsweb.server.outages.OutageMiddleware",
]

ROOT_URLCONF = "thudsweb.urls"
ASGI_APPLICATION = "thudsweb.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "thudsweb.access.context.access",
            ]
        },
    }
]

PLOTLY_FOLDER = Path(str(files("miner") / "output" / "plotly"))
STATICFILES_DIRS = [BASE_DIR / "static"]
# The address changes with the files, so browsers need never ask again. Modules import each other by relative names.
STATIC_URL = f"/static/{environment.assets_digest(BASE_DIR / 'static', PLOTLY_FOLDER)}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 86_400

FILE_UPLOAD_TEMP_DIR = THUDS_HOME / "tmp"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 << 20

TIME_ZONE = "UTC"
USE_I18N = False

# Storage, queue and pushes

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database = environment.database(THUDS_HOME)
_options = _database.setdefault("OPTIONS", {})
_database["CONN_HEALTH_CHECKS"] = True
if _database["ENGINE"].endswith("sqlite3"):
    # With several writers, a transaction that starts as a reader fails at once instead of waiting its turn.
    _options.update(transaction_mode="IMMEDIATE", timeout=20, init_command="PRAGMA journal_mode=WAL")
    _database["TEST"] = {"NAME": THUDS_HOME / "test.sqlite3"}
elif environment.flag("THUDS_WORKER"):
    _options.setdefault("connect_timeout", 5)
    _database["CONN_MAX_AGE"] = None
else:
    # Each request has a thread of its own, so a burst of viewers would otherwise use up the server's connections.
    _options.setdefault("connect_timeout", 5)
    # The pool's waits between attempts double, so it would be slow to notice the end of a long outage.
    _options["pool"] = {"min_size": 2, "max_size": 20, "timeout": 5, "reconnect_timeout": 3}
DATABASES = {"default": _database}

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
CHANNEL_LAYERS: dict[str, Any]
CACHES: dict[str, Any] = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}

if REDIS_URL:
    # A busy worker takes no message that an idle one could start.
    CELERY_TASK_ACKS_LATE = True
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
    CACHES["shared"] = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
    }
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "socket_timeout": 2,
        "socket_keepalive": True,
        "max_retries": 0,
    }
    if REDIS_URL.startswith("rediss:"):
        # Unlike the other Redis clients here, Kombu accepts any certificate unless it is told otherwise.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    CHANNEL_LAYERS = {
        "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
    }
else:
    # With a limit on unacknowledged messages, Celery's blocking loop would idle for seconds between tasks.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
    # Its timer thread would sleep for a second, however soon a paced run or a stream is due.
    CELERY_WORKER_TIMER_PRECISION = 0.02
    CACHES["shared"] = CACHES["default"]
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01}
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "thudsweb.server.redaction.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "thudsweb": {"level": os.environ.get("THUDS_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        # It logs a traceback every second while Redis is down, which the worker and /healthz say better.
        "channels_redis": {"level": "CRITICAL"},
    },
}
