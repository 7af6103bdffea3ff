from django.urls import path

from supportdesk import views

urlpatterns = [
    path("widget", views.widget),
    path("history", views.history),
    path("tickets", views.open_ticket),
    path("tickets/<int:pk>", views.erase_ticket),
    path("tickets/<int:pk>/ask", views.ask),
    path("tickets/<int:pk>/stream", views.ask_streaming),
    path("replies/<int:pk>/rating", views.rate),
    path("articles/<slug:slug>/comments", views.add_comment),
    path("staff/tickets/<int:pk>/tools", views.run_tool),
    path("staff/articles", views.save_article),
    path("staff/sections", views.sections),
]
