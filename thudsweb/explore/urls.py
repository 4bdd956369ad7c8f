from django.urls import path

from thudsweb.explore import item_views, rerun_views, views

app_name = "explore"
urlpatterns = [
    path("runs/<uuid:run_id>/bundle", views.bundle, name="bundle"),
    path("runs/<uuid:run_id>/bundle/chance", views.bundle_chance, name="bundle-chance"),
    path("runs/<uuid:run_id>/item", item_views.item, name="item"),
    path("runs/<uuid:run_id>/item/offers", item_views.item_offers, name="item-offers"),
    path("runs/<uuid:run_id>/offers", item_views.offers, name="offers"),
    path("runs/<uuid:run_id>/offers/list", item_views.offer_list, name="offer-list"),
    path("runs/<uuid:run_id>/offers.csv", item_views.offers_csv, name="offers-csv"),
    path("runs/<uuid:run_id>/exclude", rerun_views.exclude, name="exclude"),
    path("runs/<uuid:run_id>/remedy", rerun_views.remedy, name="remedy"),
    path("runs/<uuid:run_id>/engines", views.engines, name="engines"),
    path("runs/<uuid:run_id>/engines/start", views.start_engines, name="start-engines"),
    path("runs/<uuid:run_id>/engines/clear", views.clear_engines, name="clear-engines"),
    path("runs/<uuid:run_id>/structure", views.structure, name="structure"),
    path("runs/<uuid:run_id>/structure/picture", views.picture, name="picture"),
    path("runs/<uuid:run_id>/export.<slug:kind>", views.export, name="export"),
]
