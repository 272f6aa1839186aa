from django.contrib.auth.views import LogoutView, PasswordChangeView
from django.urls import path

from troubleshoot.access import oidc, public, requires, views
from troubleshoot.access.login import Login

_change_password = PasswordChangeView.as_view(template_name="access/password.html", success_url="/")

urlpatterns = [
    path("login", public(Login.as_view()), name="login"),
    path("login/oidc", oidc.start, name="oidc"),
    path("login/oidc/callback", oidc.callback, name="oidc_authentication_callback"),
    path("login/waiting", oidc.waiting, name="waiting"),
    path("logout", requires("read")(LogoutView.as_view()), name="logout"),
    path("password", requires("read")(_change_password), name="password"),
    path("tokens", views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke", views.revoke_token, name="revoke_token"),
    path("users", views.user_list, name="users"),
    path("users/<int:pk>", views.change_user, name="change_user"),
]
