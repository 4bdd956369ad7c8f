from django.urls import path

from thudsweb.explore import views

app_name = "explore"
urlpatterns = [
    path("runs/<uuid:run_id>/bundle", views.bundle, name="bundle"),
    path("runs/<uuid:run_id>/exclude", views.exclude, name="exclude"),
    path("runs/<uuid:run_id>/compare", views.compare, name="compare"),
    path("runs/<uuid:run_id>/engines", views.engines, name="engines"),
    path("runs/<uuid:run_id>/engines/start", views.start_engines, name="start-engines"),
    path("runs/<uuid:run_id>/engines/clear", views.clear_engines, name="clear-engines"),
    path("runs/<uuid:run_id>/structure", views.structure, name="structure"),
    path("runs/<uuid:run_id>/structure/picture", views.picture, name="picture"),
    path("runs/<uuid:run_id>/export.<slug:kind>", views.export, name="export"),
]
