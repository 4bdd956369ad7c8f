from django.urls import path

from thudsweb.sources import views

app_name = "sources"
urlpatterns = [
    path("new", views.new, name="new"),
    path("<uuid:dataset_id>/edit", views.edit, name="edit"),
    path("<uuid:dataset_id>/status", views.status, name="status"),
    path("<uuid:dataset_id>/pull", views.pull, name="pull"),
    path("<uuid:dataset_id>/pause", views.pause, name="pause"),
    path("<uuid:dataset_id>/disconnect", views.disconnect, name="disconnect"),
]
