"""What shops call their columns, in English and the larger European languages, and what their cells look like.

A name is matched whole, in lower case and without accents, spaces, punctuation, brackets or a currency. Within a
role, earlier patterns are the better sign.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_ID = "(id|no|nr|num|number|nummer|numero|code|key|ref|reference)"
_OF = "(id|n|no|nr|num|numero|code|codigo|codice|cod|ref|reference)(de|du|del|do|da|di)?"
_ORDER = (
    "((sales?|web|pos)?(order|invoice|receipt|transaction|trans|txn|trx|tx|basket|cart|ticket|bill|check|cheque)|"
    "purchase|bestell(ung)?s?|auftrags?|rechnungs?|beleg|(kassen)?bon|transaktions?|commande|facture|pedido|factura|"
    "fatura|venta|venda|vente|ordine|scontrino|fattura|transaccion|transacao|transazione|"
    "bestelling|factuur|transactie|kvitto|ordre|zamowienia|paragonu?)"
)
_ITEM = (
    "((line|order|menu|sales?)?item|product|prod|article|artikel|produkt|produit|producto|articulo|produto|artigo|"
    "prodotto|articolo|goods|dish|ware|vare|vara|towar|material)"
)
_LINE = "(line|lineitem|item|orderitem|orderline|row|product|position|ext|extended)"
_NAME = "(name|title|description|desc|label|bezeichnung|naam|omschrijving|namn|navn)"
_TAX = (
    "((ex|excl|exkl|excluding|inc|incl|inkl|including|before|after|mit|ohne|con|sin)"
    "(tax|vat|gst|mwst|ust|btw|iva|moms)|ht|ttc|net|netto|brutto)?"
)
_DATE = "(date|datum|fecha|data|dato|datetime|timestamp|day|dt|дата|日付|日期)"
_LEVEL = r"(level|lvl|l)?\d?(name|desc|description|title|label|code|id|en|english|nameenglish)?\d?"
_CUSTOMER = "(customer|cust|client|member|user|buyer|household|shopper|kunden?|cliente|klant|loyalty(card)?)"

_PATTERNS = {
    "order": [
        f"{_ORDER}{_ID}|{_OF}{_ORDER}|tid",
        f"{_ORDER}s?|{_ORDER}name",
        f"(sale|sales|document|doc|visit|session){_ID}|.+order{_ID}|ordnum|номер(чека|заказа)|注文番号|订单编?号",
    ],
    "code": [
        f"({_LINE}|variant)?sku{_ID}?|stock{_ID}",
        f"(?!line|order){_ITEM}{_ID}|{_OF}{_ITEM}|art(nr|no)",
        f"({_ITEM})?(plu|upc|ean|ean13|gtin|barcode|asin|isbn){_ID}?|(part|variant){_ID}",
        f"{_ITEM}{_ID}",
    ],
    "name": [
        f"{_ITEM}{_NAME}|(nom|nombre|nome|nazwa|libelle)(de|du|del|do)?{_ITEM}u?|{_ITEM}",
        f"{_ITEM}s|{_ITEM}s?(purchased|sold|ordered|detail|list)",
        "description|desc|bezeichnung|beschreibung|designation|libelle|descripcion|descricao|descrizione|omschrijving",
        "title|nazwa|товар|наименование|商品名称?",
    ],
    "quantity": [
        f"({_LINE}|order|sales?|net|unit)?(quantity|qty|qnty|quant)(ordered|sold|purchased|invoiced)?|(units|items)sold",
        "menge|anzahl|stuck(zahl)?|stk|quantite|qte|cantidad|cant|unidades|quantidade|qtde?|quantita|qta|aantal|"
        "antall?|ilosc|maara|mnozstvi|количество|колво|数量|個数",
        f"units|count|pieces|pcs|(numberof|noof|num)(items|units)|{_ITEM}count|(sold|ordered|total)(quantity|qty)|"
        f"net(items|units)sold|uds|(?!.*(stock|hand|refund|return|min|max|pack|back))[a-z]+(quantity|qty)",
        "(quantity|qty)(shipped|delivered|billed|bought)|(verkaufte|verkaufs|bestell|liefer)menge|"
        "(quantite|qte)(vendue|commandee|facturee)|(cantidad|unidades)vendidas?|aantal(verkocht|stuks)",
    ],
    "price": [
        f"(unit|{_LINE}|selling|sales?|net|sold)price(amount|value)?{_TAX}|price(per)?(unit|each|item|kg){_TAX}|"
        f"price(amount)?{_TAX}|{_LINE}unitprice(amount)?",
        f"(einzel|stuck|verkaufs|vk|e)?preis{_TAX}|vk|(prix|precio|preco|prezzo)(unitaire|unitario|unit)?{_TAX}|pu{_TAX}|"
        "valorunitario|(stuk|eenheids)?prijs|(a|enhets|stk)?pris|cena(jednostkowa)?(netto|brutto)?|hinta|pvp|цена|単価|单价",
        f"(preis|prijs)((pro|je|per)(stuck|stuk|einheit))?{_TAX}|"
        f"(prixdevente|preciodeventa|precodevenda|verkoopprijs){_TAX}|(valor|vlr?)unit(ario)?|"
        "(retail|list|regular|product)price|unit(amount|value)|rate|each|soldfor",
    ],
    "value": [
        f"{_LINE}?net(sales?|revenue|amount|value|total)(amount)?|netto(umsatz|betrag)|(umsatz|betrag)netto|"
        "ventesnettes|ventasnetas|vendasliquidas|venditenette|netto(omzet|verkoop)|純売上高?",
        f"{_LINE}(total|amount|amt|value|revenue|subtotal|spend)(price|amount)?{_TAX}|(ext|extended|line)price|utility|"
        f"{_LINE}?(total|amount|value|sales)afterdiscounts?",
        f"(total|product)?(sales?|revenue|turnover)(amount|value|total)?{_TAX}|umsatz|erlos|omzet|ventas|ca{_TAX}|"
        "gmv|takings|chiffredaffaires|(gesamt|positions)preis|totalprice|pricetotal|(unit|sales?|total|net)spen[dt]",
        f"{_LINE}?gross(sales?|revenue|amount|value|total)|brutto(umsatz|betrag)|"
        f"ventesbrutes|ventasbrutas|vendasbrutas|venditelorde|{_LINE}?(total|amount|value|sales)beforediscounts?",
    ],
    # Each of these may belong to the line or to the whole order.
    "total": [
        f"(sub)?total(amount|value|spent|cost)?{_TAX}|(amount|amt|value)(paid)?{_TAX}|net(to)?|spen[dt](amount|value)?|amountspent|paid",
        f"(gesamt)?(betrag|summe|wert){_TAX}|gesamt|montant(total)?{_TAX}|importe(total)?|valor(total)?|importo|totale|"
        "bedrag|totaal|belopp?|wartosc(netto|brutto)?|kwota|summa|сумма|金額|金额",
    ],
    "discount": [
        f"{_LINE}(total|promo|promotion)?discounts?(amount|percent|percentage|pct|rate)?",
        "(total|unit|promo|promotion)?(discounts?|disc|rabatt?|remise|descuento|dto|desconto|sconto|korting)"
        "(amount|amt|value|total|applied|perunit|percent|percentage|pct|rate|betrag|prozent)?",
    ],
    "order_discount": [
        f"({_ORDER}(level|total)?|coupon|voucher)(discounts?|rabatt)(amount|amt|value|total|percent|percentage|pct|rate)?|"
        "(coupon|voucher|gutschein)(amount|value|betrag|wert)|gesamtrabatt"
    ],
    "refund": ["(total|order|line|item)?(refund(ed|s)?(amount|value)|(amount|value)refunded)|erstattungsbetrag"],
    # Never a line's money, nor an item of a matrix.
    "order_total": [
        f"({_ORDER}|grand)(sub)?(total|amount|value|sum|summe|wert|spend)(amount|value|price)?{_TAX}|"
        "(total)?(tax(es)?|vat|shipping|tip)(amount|total|cost|fee)?"
    ],
    "cost": [
        "(unit|item|product|standard|purchase)?cost(price|perunit|peritem|each)?|(purchase|wholesale|buy|buying)price|"
        "ek(preis)?|einkaufspreis|prixdachat|cout|coste?o?(unitario)?|custo|inkoopprijs",
        "cogs|costofgoods(sold)?|(total|line|extended|totalproduct)cost|wareneinsatz|kosten",
    ],
    "profit": [
        "(gross|net|line|total)?profit(amount)?|(gross)?margin(amount)?|gewinn|deckungsbeitrag|rohertrag|benefice|"
        "marge|beneficio|ganancia|lucro|winst"
    ],
    "unit_profit": ["unitprofit|profitperunit|externalutility|unitmargin"],
    "time": [
        f"({_ORDER}|sales?|verkaufs){_DATE}(time)?|{_DATE}(of|de|du|del|do|da|di)?(la)?({_ORDER}|sale)",
        f"{_DATE}(and|und)?(time|zeit|uhrzeit|heure|hora)?|({_ORDER})?(created|placed|ordered|sold|purchased)(at|on|date)?"
        "|datecreated|zeitstempel|zeitpunkt|ts",
        f"({_ORDER}|sales?|event)?(time|zeit)|(paid|processed|completed|closed|opened)(at|on|date)?|"
        f"(business|payment|posting|booking|buchungs|.*purchase){_DATE}|when",
    ],
    "clock": [f"({_ORDER}|sales?)?(time|zeit)(ofday)?|uhrzeit|heure|hora|ora|tijd|tid|godzina|klokkeslett"],
    "customer": [f"{_CUSTOMER}{_ID}|{_OF}{_CUSTOMER}", _CUSTOMER, f"({_CUSTOMER}|billing)?email(address)?"],
    "store": [
        f"(store|shop|branch|outlet|location|site|filiale?|filialen|markt|magasin|tienda|loja|negozio|winkel|butik|sklep)"
        f"({_ID}|name|location)?",
        f"(till|register|terminal|kasse|kassen|kassa|caisse|caja|device)({_ID}|name)?|pos(id|name|terminal)",
    ],
    "category": [
        rf"({_ITEM}|main|sales|parent|top|(level|l)\d)?(category|categories|cat|group|department|dept|family){_LEVEL}|"
        f"({_ITEM}(type|line|class|hierarchy)|kategorie|warengruppe|categorie|categoria|famille|rayon|kategoria?|aisle|"
        f"commodity){_LEVEL}|(?!.*(customer|client|tax|vat|age|price|payment|sub))[a-z]+category",
        f"({_ITEM})?(sub|sous|unter)(category|cat|categorie|kategorie|group|department|family|class|commodity){_LEVEL}",
    ],
    "place": ["(billing|shipping|ship)?country(region|code|name)?|land|pays|pais|paese", "region|market"],
    "status": [
        f"({_ORDER}|sales?|financial|payment|zahlungs|post)?status(name|label|description)?|({_ORDER}|sales?|payment)state|"
        f"(statut|estado|stato|etat|situacao|статус)((de|du|del|do)(la)?)?{_ORDER}?",
        f"(?!product){_LINE}status|(event|transaction|sales?|operation|document)type",
        "fulfill?mentstatus",
    ],
    # A yes, a date or a reason in one of these marks a line that was not sold.
    "void": [
        f"(is|was|{_ORDER}|{_LINE})?(void(ed)?|cancell?ed|cancel|cancell?ation|storno|storniert)(at|on|date|flag|reason)?|"
        "(is)?deleted(at|on)?|date(voided|cancell?ed)|(is|was|fully)refunded|refunded"
    ],
    "currency": [
        f"({_ORDER}|sales?|{_LINE})?((unit)?price|total)?(currency|curr|ccy)(code|iso|isocode)?|"
        "wahrung|devise|moneda|moeda|valuta|waluta"
    ],
    "brand": [f"({_ITEM})?(brand|marke|marque|marca|merk){_LEVEL}", f"({_ITEM})?(manufacturer|hersteller){_LEVEL}"],
    "group": ["(sales)?channel|(customer)?segment"],
}
# Weaker signs than a role's name, found anywhere in a name unless they are anchored.
_HINTS = {
    "vague": r"^(id|name|no|nr|num|number|ref(erence)?|column\d+)$",
    "other date": "ship|deliver|birth|due|expir|updated|modified|cancel|refund|liefer|join|since",
    "money": "price|amount|total|revenue|sales|value|spend|gross|net$|retail|preis|betrag|summe|prix|precio",
    "not the goods": "tax|vat|mwst|ship|fee|tip|refund|discount(?!ed)|cost|compare|qty|quantity|weight|"
    "((?<!pa)id|no|nr|number|rep|person|rank|count|units|items)$",
    "sum": "total|sales|revenue|turnover|umsatz",
    "price paid": "^((discounted|final|actual|paid|net|sales?|selling|sold)(unit)?price|"
    "(unit)?price(paid|afterdiscounts?))$",
    "price as cost": "^(item)?cost$",
    "discount": "^(?!.*(ship|tax|code|id$|no$|price|after|before))"
    ".*(discount|promo|coupon|voucher|markdown|rabat|remise|gutschein)",
    "refund": "^(total|order)?refund(ed|s)?(total)?$",
}
_COMPILED = {role: [re.compile(each) for each in patterns] for role, patterns in _PATTERNS.items()}
# An ERP names a field by its path, as in "Order Lines/Unit Price".
_LINES_PATH = re.compile(r"^((order|invoice)[ _]?)?(lines?|line_ids|items)/", re.I)
_MAIN_ROLE = {"code": "item", "name": "item", "total": "value"}

TOTAL_ROW = (
    r"((grand|sub|sous|report|overall|order|eind|end|zwischen)[ -]?)?"
    r"(totals?|totale|totaal|sum|summe|gesamt(summe)?|razem)\b.{0,30}|\S*\d (total|ergebnis)"
)
# The item of a line that is a discount: "Discount", "Staff discount 10%", "Coupon: SPRING", "vend-discount".
DISCOUNT_LINE = (
    r"(\S+[ _-]){0,2}(discounts?|coupon|promo(tion)?|\pL*rabatt|remise|descuento|desconto|sconto|korting)"
    r"( ?[:(].*| - .*| (code|-?[$€£]?\d).*)?"
)
WITH_CENTS = r".*[.,]\d\d\D*$"
CENTS = re.compile(r"(?i)(?<![a-z])(cents|cent_?amount|pence|minor([ _]units?)?)\W*$|(?-i:[a-z]Cents$)")
CURRENCY_CODES = (
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|MYR|NGN|NOK|NZD|PHP|PLN|"
    "RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
NAMED_CURRENCY = re.compile(f"[$€£]|(?<![a-z])({CURRENCY_CODES})(?![a-z])", re.I)
RATE = re.compile("%|percent|pct|rate|prozent", re.I)
YES = "true|yes|y|x|t|wahr|ja|vrai|oui|✓"
NO = r"|0+([.,]0*)?|false|no|n|f|falsch|nein|faux|non|\?|-|nan|na|null"
MISSING = r"|null|\\n|nan|n/?a|#n/a|none|-|nat"

_MONTH = r"[^\W\d]{3,10}\.?"
_CLOCK = r"\d{1,2}[:h]\d\d(:\d\d([.,]\d+)?)? ?([ap]\.? ?m\.?|uhr)?"
_KINDS = {
    "blank": MISSING,
    "whole": r"[-−+]?\d+([.,]0)?|\d([.,]0*)?e\+\d+",
    "date": (
        rf"({_MONTH},? )?(\d{{4}}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?(\d\d){{1,2}}|"
        rf"\d\d?(st|nd|rd|th|\.| de)?[-/ ]?{_MONTH}[-/, ]*(de )?(\d\d){{1,2}}|"
        rf"{_MONTH} \d\d?(st|nd|rd|th)?,? (\S+ )?\d{{4}}|"
        r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[-/]\d\d?[-/](\d\d){1,2}|"
        r"\d{8}(?=t\d))([t ,].*|z|[+-]\d\d:\d\d)?"
    ),
    "clock": rf"{_CLOCK} ?(z|[+-][\d:]+)?",
    "number": (
        r"[-−+(]? ?([a-z]{0,2}[$€£¥₹]|(?!qty|sku|tax|amt)[a-z]{3} |kr\.? ?)? ?[-−(]?[.,]?\d[\d.,' ’]*(e[-+]?\d+)? ?"
        r"([$€£¥₹%]|eur|usd|gbp|chf|kr\.?|zł|kč|kg)?[-)]?|[$€£¥₹] ?-|- ?[$€£¥₹]"
    ),
    "flag": "true|false|wahr|falsch",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.I)


def cell_kind(cell: str) -> str:
    """blank, whole, number, date, clock, flag or text."""
    match = _KIND.fullmatch(cell) if len(cell) < 80 else None
    return (match and match.lastgroup) or "text"


def plain(name: str) -> str:
    """The name as the patterns see it.

    >>> plain("Unit Price (€)"), plain("Order #"), plain("Quantité")
    ('unitprice', 'orderno', 'quantite')
    """
    name = unicodedata.normalize("NFKD", name.replace("#", " no").replace("°", "o")).casefold().replace("ł", "l")
    name = (
        re.sub(
            r"\(.*?\)|\[.*?\]|[ _](in[ _])?(eur|euro|usd|gbp|chf|cad|aud|inr|cents|pence|minor|utc|local)$|"
            r"(?<=price)cents$|[ _.]cent_?amount$",
            "",
            name[:200],
        )
        or name
    )
    return re.sub(r"[\W_]", "", name)


def rank(role: str, name: str) -> int | None:
    """How good a sign the name is for the role, from 0 down; None if it is none."""
    return _ranks(name).get(role)


@lru_cache(maxsize=10_000)
def _ranks(name: str) -> dict[str, int]:
    name = plain(_LINES_PATH.sub("", name))
    found = (
        (role, place)
        for role, patterns in _COMPILED.items()
        for place, each in enumerate(patterns)
        if each.fullmatch(name)
    )
    return dict(reversed(list(found)))


def hints(sign: str, name: str) -> bool:
    return bool(re.search(_HINTS[sign], plain(name)))


def named(role: str, names: Iterable[str]) -> list[str]:
    """The names that suggest the role, best first."""
    return sorted((name for name in names if role in _ranks(name)), key=lambda name: _ranks(name)[role])


def roles_named(names: Iterable[str]) -> set[str]:
    return {_MAIN_ROLE.get(role, role) for name in names if name for role in _ranks(name)}
