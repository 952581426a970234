from rest_framework import pagination, viewsets

from . import models, serializers


class CursorPages(pagination.CursorPagination):
    ordering = "id"


class CountryViewSet(viewsets.ReadOnlyModelViewSet):
    queryset = models.Country.objects.all()
    serializer_class = serializers.CountrySerializer
    pagination_class = None


class SiteViewSet(viewsets.ModelViewSet):
    queryset = models.Site.objects.all()
    serializer_class = serializers.SiteSerializer
    pagination_class = pagination.LimitOffsetPagination


class CategoryViewSet(viewsets.ModelViewSet):
    queryset = models.Category.objects.all()
    serializer_class = serializers.CategorySerializer
    pagination_class = CursorPages


class GuideViewSet(viewsets.ModelViewSet):
    queryset = models.Guide.objects.all()
    serializer_class = serializers.GuideSerializer
    lookup_field = "slug"
    http_method_names = ["get", "post", "put", "delete"]


class InspectionViewSet(viewsets.ModelViewSet):
    queryset = models.Inspection.objects.all()
    serializer_class = serializers.InspectionSerializer
