from django.urls import path

from thudsweb.connections import views

app_name = "connections"
urlpatterns = [path("", views.index, name="index")]
