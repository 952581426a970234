from django.conf import settings
from django.urls import include, path
from django.views.static import serve
from rest_framework.routers import DefaultRouter

from plans import sessions, views

router = DefaultRouter()
router.register("findings", views.FindingViewSet)
router.register("projects", views.ProjectViewSet)
router.register("tags", views.TagViewSet)
router.register("tasks", views.TaskViewSet)

# The same tasks are also listed under each kind of paging.
for name, paging in views.PAGINGS.items():
    viewset = type("PagedTaskViewSet", (views.TaskViewSet,), {"pagination_class": paging})
    router.register(f"{name}/tasks", viewset, basename=name)

urlpatterns = [
    path("api/me/", sessions.me),
    path("api/sign-in/", sessions.sign_in),
    path("api/sign-out/", sessions.sign_out),
    path("api/", include(router.urls)),
    path("media/<path:path>", serve, {"document_root": settings.MEDIA_ROOT}),
]
