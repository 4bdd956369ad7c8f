from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "thudsweb.runs"

    def ready(self) -> None:
        # Connects the receiver for deleted runs.
        import_module("thudsweb.runs.services")
