"""The API of the tutorial: a stock Django REST Framework project in one file, with no sign-in.

It knows nothing of holdfast. It listens on loopback only, and keeps its data in ./api-data.
Usage: python3 tutorial-api.py [port]
"""

import secrets
import sys
from pathlib import Path

import django
from django.conf import settings

DATA = Path("api-data").resolve()
DATA.mkdir(exist_ok=True)

settings.configure(
    DEBUG=True,
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF=__name__,
    INSTALLED_APPS=["drf_spectacular", __name__],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "db.sqlite3"}},
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    MEDIA_ROOT=DATA / "media",
    MEDIA_URL="/media/",
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "UNAUTHENTICATED_USER": None,
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 50,
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    },
)
django.setup()

# These modules read the settings as they load.
from django.conf.urls.static import static
from django.core.management import call_command
from django.db import connection, models
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework import routers, serializers, viewsets


class Site(models.Model):
    name = models.CharField(max_length=100)

    class Meta:
        app_label = __name__


class Finding(models.Model):
    site = models.ForeignKey(Site, on_delete=models.CASCADE)
    text = models.CharField(max_length=100)
    photo = models.ImageField(null=True, blank=True)

    class Meta:
        app_label = __name__


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = "__all__"


class FindingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Finding
        fields = "__all__"


class SiteViewSet(viewsets.ModelViewSet):
    queryset = Site.objects.order_by("id")
    serializer_class = SiteSerializer


class FindingViewSet(viewsets.ModelViewSet):
    queryset = Finding.objects.order_by("id")
    serializer_class = FindingSerializer


router = routers.SimpleRouter()
router.register("sites", SiteViewSet)
router.register("findings", FindingViewSet)

urlpatterns = [
    path("api/schema/", SpectacularAPIView.as_view()),
    path("api/", include(router.urls)),
    *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT),
]

# A project in one file has no migrations.
if not connection.introspection.table_names():
    with connection.schema_editor() as editor:
        editor.create_model(Site)
        editor.create_model(Finding)
    Finding.objects.create(site=Site.objects.create(name="North plant"), text="Loose railing")
    Site.objects.create(name="Harbour depot")
call_command("runserver", f"127.0.0.1:{sys.argv[1] if len(sys.argv) > 1 else 8000}", use_reloader=False)
