"""Lets the upload box state its limit on any page that includes it."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def max_upload() -> int:
    return settings.THUDS_MAX_UPLOAD
