from django.urls import path

from thudsweb.datasets import views

app_name = "datasets"
urlpatterns = [
    path("<uuid:dataset_id>", views.detail, name="detail"),
    path("<uuid:dataset_id>/mapping", views.mapping, name="mapping"),
    path("<uuid:dataset_id>/imported", views.imported, name="imported"),
    path("<uuid:dataset_id>/rename", views.rename, name="rename"),
    path("<uuid:dataset_id>/cancel", views.cancel, name="cancel"),
    path("<uuid:dataset_id>/files/<uuid:file_id>/remove", views.remove_file, name="remove-file"),
    path("<uuid:dataset_id>/discard", views.discard, name="discard"),
    path("<uuid:dataset_id>/delete", views.delete, name="delete"),
]
