from rest_framework import pagination, permissions, viewsets

from .models import Finding, Project, Tag, Task
from .serializers import FindingSerializer, ProjectSerializer, TagSerializer, TaskSerializer


class IsNotLocked(permissions.BasePermission):
    def has_object_permission(self, request, view, task):
        return request.method not in ("PUT", "PATCH") or task.title != "Locked"


class ProjectViewSet(viewsets.ModelViewSet):
    queryset = Project.objects.all()
    serializer_class = ProjectSerializer


class TagViewSet(viewsets.ModelViewSet):
    queryset = Tag.objects.all()
    serializer_class = TagSerializer


class TaskViewSet(viewsets.ModelViewSet):
    queryset = Task.objects.all()
    serializer_class = TaskSerializer
    permission_classes = [permissions.IsAuthenticated, IsNotLocked]

    def filter_queryset(self, tasks):
        bodies = self.request.query_params.getlist("body")
        return tasks.filter(body__in=bodies) if bodies else tasks


class FindingViewSet(viewsets.ModelViewSet):
    queryset = Finding.objects.all()
    serializer_class = FindingSerializer


class SizedPages(pagination.PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 5


class CursorPages(pagination.CursorPagination):
    ordering = "id"


PAGINGS = {
    "sized": SizedPages,
    "offset": pagination.LimitOffsetPagination,
    "cursor": CursorPages,
    "unpaged": None,
}
