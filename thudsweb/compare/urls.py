from django.urls import path

from thudsweb.compare import views

app_name = "compare"
urlpatterns = [
    path("datasets/<uuid:dataset_id>/compare", views.of_dataset, name="dataset"),
    path("runs/<uuid:run_id>/compare", views.of_run, name="run"),
]
