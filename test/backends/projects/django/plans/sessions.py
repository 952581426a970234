from django.contrib.auth import login, logout
from django.contrib.auth.models import User
from django.http import JsonResponse
from django.views.decorators.csrf import csrf_exempt, ensure_csrf_cookie


@ensure_csrf_cookie
def me(request):
    return JsonResponse({"id": str(request.user.pk) if request.user.is_authenticated else None})


@csrf_exempt
def sign_in(request):
    """Stands in for the project's login form."""
    login(request, User.objects.get_or_create(username=request.GET["name"])[0])
    return JsonResponse({"id": str(request.user.pk)})


@csrf_exempt
def sign_out(request):
    logout(request)
    return JsonResponse({})
