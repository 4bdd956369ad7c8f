from django.urls import path

from thudsweb.streams import pages

app_name = "streams"
urlpatterns = [
    path("new", pages.new, name="new"),
    path("<uuid:dataset_id>", pages.detail, name="detail"),
    path("<uuid:dataset_id>/token", pages.replace_token, name="token"),
    path("<uuid:dataset_id>/delete", pages.delete, name="delete"),
]
