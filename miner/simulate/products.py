"""What the simulated shop sells: products, prices, and the bundles that its customers like."""

from typing import NamedTuple

import numpy as np

from miner.data.baskets import Int32s, Int64s
from miner.data.catalog import Catalog

# Each product is "label, category, price in cents". The first in a bundle is the one that runs out of stock.
_BUNDLES = {
    "Coffee at home": "Espresso beans, Drinks, 1190; Oat milk, Dairy, 219; Almond biscotti, Bakery, 379",
    "Barbecue": "Beef burgers, Meat, 749; Brioche buns, Bakery, 259; Charcoal, Household, 799",
    "Cheese board": "Rioja, Drinks, 1099; Manchego, Dairy, 589",
    "Pasta night": "Parmesan, Dairy, 649; Spaghetti, Pantry, 189; Basil pesto, Pantry, 349",
    "Sunday roast": "Whole chicken, Meat, 949; Roasting potatoes, Produce, 279",
    "Baby care": "Nappies, Household, 1049; Baby wipes, Household, 249",
    "Gin and tonic": "Dry gin, Drinks, 1799; Tonic water, Drinks, 229; Limes, Produce, 119",
    "Brunch": "Smoked salmon, Fish, 699; Bagels, Bakery, 239; Cream cheese, Dairy, 229",
    "Curry night": "King prawns, Fish, 729; Basmati rice, Pantry, 319; Coconut milk, Pantry, 179",
    "Match day": "Craft lager, Drinks, 899; Tortilla chips, Snacks, 249",
    "Laundry day": "Laundry pods, Household, 879; Fabric softener, Household, 349",
    "Summer dessert": "Strawberries, Produce, 449; Vanilla ice cream, Frozen, 499; Meringues, Bakery, 229",
}
_EVERYDAY = {
    "Produce": "Bananas 129, Apples 219, Tomatoes 189, Onions 99, Carrots 79, Avocados 249, Spinach 169, "
    "Mushrooms 159, Lemons 119, Grapes 269, Peppers 179, Cucumber 89, Blueberries 299, Broccoli 109",
    "Dairy": "Whole milk 139, Eggs 289, Butter 259, Cheddar 379, Greek yoghurt 199, Mozzarella 149, Feta 229",
    "Bakery": "Sourdough 329, Baguette 129, Croissants 229, Rye bread 249, Muffins 259, Pitta 109",
    "Pantry": "Olive oil 649, Oats 149, Honey 389, Chickpeas 89, Peanut butter 279, Flour 119, Granola 329, "
    "Tinned tomatoes 79, Noodles 139, Soy sauce 189, Lentils 159, Strawberry jam 219",
    "Drinks": "Orange juice 249, Sparkling water 79, Green tea 229, Cola 179, Lemonade 139, Cocoa 299",
    "Meat": "Bacon 349, Sausages 399, Chicken thighs 499, Ham 279, Minced beef 459",
    "Fish": "Tuna 169, Cod fillets 549, Sardines 129",
    "Snacks": "Dark chocolate 219, Crisps 159, Cashews 329, Popcorn 139, Oat biscuits 129, Raisins 149",
    "Frozen": "Frozen peas 139, Pizza 399, Fish fingers 299, Oven chips 219",
    "Household": "Kitchen roll 249, Washing-up liquid 149, Bin bags 199, Toothpaste 229, Shampoo 329, Soap 119",
}
_BRANDS = ("", "Hillside ", "Harbour ", "Meadow ", "Old Mill ", "Sunvale ", "Northfield ", "Corner Shop ", "Juniper ")
_PACKS = ("", " (small)", " (large)", " (family)", " (twin pack)", " (organic)", " (value)")

MIN_ITEMS = 20


class PlantedBundle(NamedTuple):
    name: str
    items: tuple[int, ...]


class Products(NamedTuple):
    """The planted bundles' products come first, and the `everyday` ones start after them. Money is in cents."""

    catalog: Catalog
    prices: Int64s
    margins: Int64s
    categories: Int32s
    category_labels: list[str]
    bundles: list[PlantedBundle]
    everyday: int


def stock(items: int, rng: np.random.Generator) -> Products:
    """A range of `items` products, at most half of them in bundles."""
    rows: list[tuple[str, str, int]] = []
    bundles = []
    for name, text in _BUNDLES.items():
        members = [product.split(", ") for product in text.split("; ")]
        if len(rows) + len(members) <= items // 2:
            bundles.append(PlantedBundle(name, tuple(range(len(rows), len(rows) + len(members)))))
            rows += [(label, category, int(price)) for label, category, price in members]
    everyday = len(rows)
    rows += _everyday(items - everyday, rng)
    labels, categories, list_prices = zip(*rows, strict=True)
    category_labels, codes = np.unique(categories, return_inverse=True)
    prices = np.array(list_prices, np.int64)
    margins = (prices * rng.uniform(0.08, 0.45, items)).astype(np.int64)
    return Products(
        Catalog(labels), prices, margins, codes.astype(np.int32), category_labels.tolist(), bundles, everyday
    )


def _everyday(count: int, rng: np.random.Generator) -> list[tuple[str, str, int]]:
    """The plain products, then as many brands, packs and numbered lines of them as it takes."""
    plain = [(*each.rsplit(" ", 1), category) for category, text in _EVERYDAY.items() for each in text.split(", ")]
    plain = [plain[place] for place in rng.permutation(len(plain))]
    rows = []
    for number, markup in enumerate(rng.lognormal(0.1, 0.35, count).tolist()):
        variant, product = divmod(number, len(plain))
        label, price, category = plain[product]
        rest, brand = divmod(variant, len(_BRANDS))
        line, pack = divmod(rest, len(_PACKS))
        label = f"{_BRANDS[brand]}{label.lower() if brand else label}{f' No. {line}' if line else ''}{_PACKS[pack]}"
        rows.append((label, category, int(int(price) * markup) // 10 * 10 + 9 if variant else int(price)))
    return rows
