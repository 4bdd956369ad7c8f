from django.urls import path

from thudsweb.runs import form_views, views

app_name = "runs"
urlpatterns = [
    path("", views.home, name="home"),
    path("runs/demo", views.demo, name="demo"),
    path("runs/example/<slug:key>", views.example, name="example"),
    path("runs/new/<uuid:dataset_id>", form_views.new, name="new"),
    path("runs/new/<uuid:dataset_id>/outline", form_views.outline, name="outline"),
    path("runs/new/<uuid:dataset_id>/matches", form_views.matches, name="matches"),
    path("runs/<uuid:run_id>", views.detail, name="detail"),
    path("runs/<uuid:run_id>/by-<slug:rank>", views.tab, name="tab"),
    path("runs/<uuid:run_id>/charts", views.charts, name="charts"),
    path("runs/<uuid:run_id>/changes", views.changes, name="changes"),
    path("runs/<uuid:run_id>/watch", views.watch, name="watch"),
]
