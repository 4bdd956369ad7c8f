from django.urls import path

from thudsweb.runs import form_pages, pages

app_name = "runs"
urlpatterns = [
    path("", pages.home, name="home"),
    path("runs/demo", pages.demo, name="demo"),
    path("runs/example/<slug:key>", pages.example, name="example"),
    path("runs/new/<uuid:dataset_id>", form_pages.new, name="new"),
    path("runs/new/<uuid:dataset_id>/outline", form_pages.outline, name="outline"),
    path("runs/new/<uuid:dataset_id>/matches", form_pages.matches, name="matches"),
    path("runs/<uuid:run_id>", pages.detail, name="detail"),
    path("runs/<uuid:run_id>/charts", pages.charts, name="charts"),
    path("runs/<uuid:run_id>/changes", pages.changes, name="changes"),
]
