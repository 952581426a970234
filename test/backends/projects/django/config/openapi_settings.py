"""An API of its own, which is open to everyone and which drf-spectacular describes."""

from .test_settings import *

INSTALLED_APPS += ["drf_spectacular", "inspections"]
ROOT_URLCONF = "inspections.urls"
REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"] = ["rest_framework.permissions.AllowAny"]
REST_FRAMEWORK["DEFAULT_SCHEMA_CLASS"] = "drf_spectacular.openapi.AutoSchema"
