"""One invented shop's orders, written out in each vendor's format. The right revenue is worked out from the orders."""

import json
from datetime import UTC

from tests.miner.readers.invented_orders import as_csv, dollars, each_line, money

SHIPPING = 500


def shopify(orders):
    """Discount Amount takes in the lines' own discounts and free shipping. Till sales have a receipt number."""
    rows = []
    for order, line, is_first in each_line(orders):
        rows.append(
            {
                "Name": f"#{order.number}",
                "Email": f"c{order.number % 7}@example.com",
                "Created at": f"{order.time} -0500",
                "Lineitem quantity": line.quantity,
                "Lineitem name": line.name,
                "Lineitem price": money(line.price),
                "Lineitem compare at price": money(2 * line.price),
                "Lineitem sku": line.sku,
                "Lineitem discount": money(line.off),
            }
        )
        if is_first:
            rows[-1] |= {
                "Financial Status": "paid" if order.state == "cancelled" else order.state,
                "Currency": "USD",
                "Subtotal": money(order.net),
                "Shipping": money(SHIPPING),
                "Total": money(order.net + SHIPPING * (not order.free_shipping)),
                "Discount Amount": money(order.discount + SHIPPING * order.free_shipping),
                "Cancelled at": f"{order.time} -0500" * (order.state == "cancelled"),
                "Refunded Amount": money(sum(each.paid_back for each in order.lines)),
                "Tax 1 Name": "",
                "Tax 1 Value": "",
                "Receipt Number": f"1-{order.number}" * (order.number % 9 == 0),
            }
    return as_csv(rows)


def shopify_api(orders):
    def item(line):
        amounts = {"quantity": line.quantity, "price": money(line.price), "total_discount": "0.00"}
        return {"title": line.name, "sku": line.sku} | amounts

    def record(order):
        return {
            "id": order.number * 1000,
            "name": f"#{order.number}",
            "created_at": f"{order.time.isoformat()}-05:00",
            "cancelled_at": order.time.isoformat() if order.state == "cancelled" else None,
            "financial_status": "paid" if order.state == "cancelled" else order.state,
            "currency": "EUR",
            "subtotal_price": money(order.net),
            "total_discounts": money(order.discount + SHIPPING * order.free_shipping),
            "line_items": list(map(item, order.lines)),
            "refunds": [
                {"id": 1, "refund_line_items": [{"quantity": line.returned, "line_item": item(line)}]}
                for line in order.lines
                if line.returned
            ],
        }

    return json.dumps({"orders": list(map(record, orders))}).encode()


def square(orders):
    """A sale that is undone has a refund row, with no customer on it."""
    return as_csv(
        [
            {
                "Date": order.time.date(),
                "Time": order.time.time(),
                "Time Zone": "Central Time (US & Canada)",
                "Category": "Food",
                "Item": line.name,
                "Qty": float(sign * line.quantity),
                "Price Point Name": "Regular",
                "SKU": line.sku * (line.number % 2),
                "Modifiers Applied": "Oat milk, Extra shot",
                "Gross Sales": dollars(sign * line.gross),
                "Discounts": dollars(-sign * line.discount),
                "Net Sales": dollars(sign * line.net),
                "Tax": dollars(sign * line.net // 12),
                "Transaction ID": f"t{order.number}{'r' * (sign < 0)}",
                "Event Type": "Payment" if sign > 0 else "Refund",
                "Customer ID": f"C{order.number % 5}" * (sign > 0),
                "Count": line.quantity,
            }
            for order, line, _ in each_line(orders)
            for sign in ([1] if order.is_sale else [1, -1])
        ]
    )


def square_api(orders, currency="USD"):
    def amount(cents):
        return {"amount": cents, "currency": currency}

    def record(order):
        return {
            "id": f"o{order.number}",
            "created_at": f"{order.time.isoformat()}Z",
            "state": {"paid": "COMPLETED", "pending": "OPEN"}.get(order.state, "CANCELED"),
            "total_tip_money": amount(200),
            "line_items": [
                {
                    "catalog_object_id": line.sku,
                    "name": line.name,
                    "quantity": str(line.quantity),
                    "base_price_money": amount(line.price - 50),  # the rest is a modifier
                    "gross_sales_money": amount(line.gross),
                    "total_discount_money": amount(line.discount),
                    "total_money": amount(line.net + line.net // 12),
                }
                for line in order.lines
            ],
        }

    def refund(order, line):
        item = {"catalog_object_id": line.sku, "name": line.name, "quantity": str(line.returned)}
        amounts = {"gross_return_money": amount(line.paid_back), "total_discount_money": amount(0)}
        returns = [{"source_order_id": f"o{order.number}", "return_line_items": [item | amounts]}]
        return {"id": f"r{order.number}", "created_at": f"{order.time.isoformat()}Z", "returns": returns}

    refunds = [refund(order, line) for order, line, _ in each_line(orders) if line.returned]
    return json.dumps({"orders": list(map(record, orders)) + refunds}).encode()


def _woo_status(order):
    return {"paid": "completed", "pending": "on-hold"}.get(order.state, order.state)


def woocommerce(orders):
    """Item Cost is after coupons, and rounded."""
    return as_csv(
        [
            {
                "Order Number": order.number,
                "Order Status": _woo_status(order).capitalize(),
                "Order Date": f"{order.time:%Y-%m-%d %H:%M}",
                "Cart Discount Amount": money(order.discount),
                "Order Subtotal Amount": money(order.gross),
                "Order Total Amount": money(order.net + SHIPPING),
                "SKU": line.sku,
                "Item #": order.lines.index(line) + 1,
                "Item Name": line.name,
                "Quantity (- Refund)": line.quantity,
                "Item Cost": money(-(-line.net // line.quantity)),
            }
            for order, line, _ in each_line(orders)
        ]
    )


def _webtoffee_order(order):
    return {
        "order_id": order.number,
        "order_date": order.time,
        "status": _woo_status(order),
        "discount_total": money(order.discount),
        "order_total": money(order.net + SHIPPING),
        "order_currency": "GBP",
        "shipping_items": "items:Product A × 1|method_id:flat_rate",
    }


def webtoffee_packed(orders):
    def packed(line):
        return (
            f"name:{line.name}|product_id:{line.number}|sku:{line.sku}|quantity:{line.quantity}|"
            f"total:{money(line.net)}|sub_total:{money(line.gross)}|meta:size:large"
        )

    return as_csv(
        [
            _webtoffee_order(order) | {f"line_item_{place}": packed(line) for place, line in enumerate(order.lines, 1)}
            for order in orders
        ]
    )


def _webtoffee_line(line):
    amounts = {"Quantity": line.quantity, "Subtotal": money(line.gross), "Total": money(line.net)}
    return {"Name": line.name, "id": line.number, "SKU": line.sku} | amounts


def webtoffee_columns(orders):
    return as_csv(
        [
            _webtoffee_order(order)
            | {
                f"Product Item {place} {field}": cell
                for place, line in enumerate(order.lines, 1)
                for field, cell in _webtoffee_line(line).items()
            }
            for order in orders
        ]
    )


def webtoffee_rows(orders):
    return as_csv(
        [
            _webtoffee_order(order)
            | {"item_product_id": line.number}
            | {f"item_{field.lower()}": cell for field, cell in _webtoffee_line(line).items()}
            for order, line, _ in each_line(orders)
        ]
    )


def woocommerce_api(orders):
    def record(order):
        return {
            "id": order.number,
            "status": _woo_status(order),
            "currency": "USD",
            "date_created": order.time.isoformat(),
            "discount_total": money(order.discount),
            "transaction_id": "",
            "refunds": [{"id": 1, "total": money(-line.paid_back)} for line in order.lines if line.returned],
            "line_items": [
                {key.lower(): cell for key, cell in _webtoffee_line(line).items()} | {"product_id": line.number}
                for line in order.lines
            ],
            "shipping_lines": [{"id": 1, "method_title": "Flat rate", "total": money(SHIPPING)}],
        }

    return json.dumps(list(map(record, orders))).encode()


def amazon(orders):
    """A cancelled line has no quantity, price or currency."""
    rows = []
    for order, line, _ in each_line(orders):
        amounts = {
            "quantity": line.quantity,
            "currency": "USD",
            "item-price": money(line.gross),
            "shipping-price": money(SHIPPING),
            "item-promotion-discount": money(line.discount) if line.discount else "",
            "ship-promotion-discount": money(SHIPPING) * order.free_shipping,
        }
        rows.append(
            {
                "amazon-order-id": f"111-{order.number}-1",
                "merchant-order-id": "",
                "purchase-date": f"{order.time.isoformat()}+00:00",
                "order-status": {"paid": "Shipped", "pending": "Pending"}.get(order.state, "Cancelled"),
                "product-name": line.name,
                "sku": line.sku,
            }
            | (amounts if order.is_sale else {"quantity": 0})
        )
    return as_csv(rows, "\t")


def amazon_payments(orders):
    """A refund has a positive quantity, and fees and transfers are rows too."""
    rows = [
        {
            "date/time": f"{order.time:%b %d, %Y %I:%M:%S %p} PST",
            "settlement id": 5,
            "type": "Order" if sign > 0 else "Refund",
            "order id": f"111-{order.number}-1",
            "sku": line.sku,
            "description": line.name,
            "quantity": line.quantity,
            "product sales": money(sign * line.gross),
            "promotional rebates": money(-sign * line.discount),
            "total": money(sign * (line.net - 99)),
        }
        for order, line, _ in each_line(orders)
        for sign in ([1] if order.is_sale else [1, -1])
    ]
    fee = {"date/time": rows[0]["date/time"], "type": "Service Fee", "description": "Subscription", "total": "-39.99"}
    return b'"Includes Amazon Marketplace transactions"\n"All amounts in USD"\n' + as_csv([*rows[:5], fee, *rows[5:]])


def etsy(orders, repeated=False):
    return as_csv(
        [
            {
                "Sale Date": f"{order.time:%m/%d/%y}",
                "Item Name": line.name,
                "Quantity": line.quantity,
                "Price": money(line.price),
                "Discount Amount": money(order.discount * (is_first or repeated)),
                "Shipping Discount": money(SHIPPING * order.free_shipping * is_first),
                "Order Shipping": money(SHIPPING * is_first),
                "Item Total": money(line.gross),
                "Currency": "USD",
                "Transaction ID": order.number * 100 + line.number,
                "Listing ID": 1500 + line.number,
                "Order ID": order.number,
                "SKU": "",
            }
            for order, line, is_first in each_line(orders)
            if order.is_sale
        ]
    )


def etsy_api(orders):
    def amount(cents):
        return {"amount": cents, "divisor": 100, "currency_code": "USD"}

    def record(order):
        return {
            "receipt_id": order.number,
            "status": {"paid": "Completed", "pending": "Open", "refunded": "Fully Refunded"}.get(
                order.state, "Canceled"
            ),
            "create_timestamp": int(order.time.replace(tzinfo=UTC).timestamp()),
            "subtotal": amount(order.net),
            "discount_amt": amount(order.discount),
            "refunds": [{"amount": amount(line.paid_back)} for line in order.lines if line.returned],
            "transactions": [
                {"title": line.name, "sku": line.sku, "quantity": line.quantity, "price": amount(line.price)}
                for line in order.lines
            ],
        }

    return json.dumps({"count": len(orders), "results": list(map(record, orders))}).encode()


def toast(orders):
    return as_csv(
        [
            {
                "Order Id": 1300000015734300000 + order.number,
                "Order #": order.number % 8,
                "Order Date": f"{order.time:%m/%d/%y %I:%M %p}",
                "Item Selection Id": order.number * 100 + line.number,
                "Menu Item": line.name,
                "Sales Category": "Food",
                "Gross Price": money(line.gross),
                "Discount": money(line.discount),
                "Net Price": money(line.net),
                "Qty": float(line.quantity),
                "Void?": str(not order.is_sale).lower(),
            }
            for order, line, _ in each_line(orders)
        ]
    )


def lightspeed(orders):
    """Each sale has a row of its own, then its lines, then its payment."""
    rows = []
    for order in orders:
        common = {"Date": order.time, "Receipt Number": order.number}
        summary = " + ".join(f"{line.quantity} X {line.name}" for line in order.lines)
        amounts = {"Quantity": len(order.lines), "Subtotal": money(order.net), "Discount": money(order.discount)}
        status = "CLOSED" if order.is_sale else "VOIDED"
        rows.append(common | {"Line Type": "Sale"} | amounts | {"Details": summary, "Status": status})
        for line in order.lines:
            amounts = {"Quantity": line.quantity, "Subtotal": money(line.net), "Discount": money(line.discount)}
            rows.append(common | {"Line Type": "Sale Line"} | amounts | {"Details": line.name, "Sku": line.sku})
        rows.append(common | {"Line Type": "Payment", "Paid": money(order.net), "Details": "Cash"})
    return as_csv(rows)
