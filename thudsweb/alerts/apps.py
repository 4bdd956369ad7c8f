from importlib import import_module

from django.apps import AppConfig


class AlertsConfig(AppConfig):
    name = "thudsweb.alerts"

    def ready(self) -> None:
        # Connects the receiver for stored windows.
        import_module("thudsweb.alerts.receivers")
