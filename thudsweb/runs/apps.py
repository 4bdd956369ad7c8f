from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "thudsweb.runs"

    def ready(self) -> None:
        # Connects the receivers for closed batches and deleted runs.
        import_module("thudsweb.runs.services")
