from rest_framework import serializers

from .models import Finding, Project, Tag, Task


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = "__all__"


class TagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Tag
        fields = "__all__"


class TaskSerializer(serializers.ModelSerializer):
    class Meta:
        model = Task
        fields = "__all__"


class PartSerializer(serializers.Serializer):
    name = serializers.CharField()
    note = serializers.CharField()


class FindingSerializer(serializers.ModelSerializer):
    # A form names the fields of a nested serializer in one way, and gives a JSONField such as `place` in another.
    parts = PartSerializer(many=True)

    class Meta:
        model = Finding
        fields = "__all__"
