"""The generated settings, with what the quick start of Django REST Framework adds."""

from .settings import *

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1"]
MEDIA_ROOT = BASE_DIR / "media"
MEDIA_URL = "/media/"
INSTALLED_APPS += ["rest_framework", "plans"]
# This answers each request in the language of its Accept-Language header.
MIDDLEWARE.insert(2, "django.middleware.locale.LocaleMiddleware")
REST_FRAMEWORK = {
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 5,
}
