"""Creates site.db in the working directory, and serves Django's admin on the port in the first argument."""

import secrets
import sys

import django
from django.conf import settings
from django.contrib import admin, auth
from django.core.management import call_command
from django.urls import path

CONTEXT_PROCESSORS = [
    f"django.{name}"
    for name in (
        "template.context_processors.request",
        "contrib.auth.context_processors.auth",
        "contrib.messages.context_processors.messages",
    )
]


def authenticate_superuser(get_response):
    def handle_request(request):
        request.user = auth.get_user_model().objects.get(username="admin")
        return get_response(request)

    return handle_request


settings.configure(
    DEBUG=True,
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    USE_TZ=False,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
    INSTALLED_APPS=[
        f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        f"{__name__}.authenticate_superuser",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT_PROCESSORS},
        }
    ],
)
django.setup()
urlpatterns = [path("", admin.site.urls)]
call_command("migrate", verbosity=0)
for username in ["admin", "alan", "barbara", "grace", *(f"member{index:02}" for index in range(25)), "zoe"]:
    is_admin = username == "admin"
    auth.get_user_model().objects.create_user(
        username, is_staff=is_admin, is_superuser=is_admin, date_joined="2026-01-01 09:00"
    )
for name in ("Editors", "Interns", "Support"):
    auth.models.Group.objects.create(name=name)
call_command("runserver", f"127.0.0.1:{sys.argv[1]}", use_reloader=False, skip_checks=True)
