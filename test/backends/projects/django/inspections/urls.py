from django.conf import settings
from django.urls import include, path
from django.views.static import serve
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from plans import sessions

from . import views

router = DefaultRouter()
router.register("categories", views.CategoryViewSet)
router.register("countries", views.CountryViewSet)
router.register("guides", views.GuideViewSet)
router.register("inspections", views.InspectionViewSet)
router.register("sites", views.SiteViewSet)

urlpatterns = [
    path("api/me/", sessions.me),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("api/split-schema/", SpectacularAPIView.as_view(custom_settings={"COMPONENT_SPLIT_REQUEST": True})),
    path("api/", include(router.urls)),
    path("media/<path:path>", serve, {"document_root": settings.MEDIA_ROOT}),
]
