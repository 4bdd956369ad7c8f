"""Lets the upload box state its limit on any page that includes it."""

from decimal import Decimal

from django import template
from django.conf import settings
from django.template.defaultfilters import floatformat

register = template.Library()


@register.simple_tag
def max_upload() -> int:
    return settings.THUDS_MAX_UPLOAD


@register.filter
def signed(number: int | str, digits: str = "0g") -> str:
    change = Decimal(number)
    return ("−" if change < 0 else "+") + floatformat(abs(change), digits)


@register.filter
def unsigned(number: int | str | None) -> Decimal:
    return abs(Decimal(number or 0))
