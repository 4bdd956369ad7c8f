from django.urls import path

from thudsweb.streams import views

app_name = "streams"
urlpatterns = [
    path("new", views.new, name="new"),
    path("<uuid:dataset_id>", views.detail, name="detail"),
    path("<uuid:dataset_id>/token", views.replace_token, name="token"),
    path("<uuid:dataset_id>/delete", views.delete, name="delete"),
]
