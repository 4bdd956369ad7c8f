from django.urls import path

from thudsweb.alerts import views

app_name = "alerts"
urlpatterns = [
    path("alerts/", views.index, name="index"),
    path("runs/<uuid:run_id>/alerts", views.of_run, name="run"),
    path("runs/<uuid:run_id>/alerts/off", views.turn_off, name="off"),
    path("runs/<uuid:run_id>/alerts/watches", views.watch, name="watch"),
    path("runs/<uuid:run_id>/alerts/watches/<int:watch_id>/remove", views.unwatch, name="unwatch"),
]
