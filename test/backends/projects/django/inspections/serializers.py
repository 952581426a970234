from rest_framework import serializers

from .models import Category, Country, Guide, Inspection, Site


def serializer_of(model):
    """The serializer that a stock project has: every field of the model, and nothing else."""
    meta = type("Meta", (), {"model": model, "fields": "__all__"})
    return type(f"{model.__name__}Serializer", (serializers.ModelSerializer,), {"Meta": meta})


CategorySerializer = serializer_of(Category)
CountrySerializer = serializer_of(Country)
GuideSerializer = serializer_of(Guide)
SiteSerializer = serializer_of(Site)


class InspectionSerializer(serializer_of(Inspection)):
    # The method has no type hint, so drf-spectacular describes this number as a string.
    category_count = serializers.SerializerMethodField()

    def get_category_count(self, inspection):
        return inspection.categories.count()
