"""The JSON API. The proxy in front of it signs customers in, sets X-Customer, and keeps /staff/ for staff."""

import json

from asgiref.sync import async_to_sync
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from supportdesk import assistant, forms, guards, tasks
from supportdesk.clients.evoai import AgentClient, KnowledgeClient
from supportdesk.models import Article, Reply, Ticket


def customer(request) -> str:
    if not (name := request.headers.get("X-Customer")):
        raise PermissionDenied
    return name


def cleaned(form_class, request) -> dict:
    form = form_class(request.POST, request.FILES)
    if not form.is_valid():
        raise BadRequest(form.errors.as_text())
    return form.cleaned_data


@require_GET
def widget(request):
    return JsonResponse(assistant.greeting())


@require_POST
def open_ticket(request):
    data = cleaned(forms.TicketForm, request)
    ticket = Ticket.objects.create(customer=customer(request), subject=data["subject"])
    ticket.team = guards.pick_team(f"T-{ticket.pk}", data["priority"], data["topic"])
    ticket.save(update_fields=["team"])
    return JsonResponse({"id": ticket.pk, "team": ticket.team}, status=201)


@require_http_methods(["DELETE"])
def erase_ticket(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk, customer=customer(request))
    if ticket.conversation_id:
        async_to_sync(AgentClient().delete_conversation)(ticket.customer, ticket.conversation_id)
    ticket.delete()
    return HttpResponse(status=204)


@require_POST
def ask(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk, customer=customer(request))
    data = cleaned(forms.QuestionForm, request)
    file_ids = [assistant.upload_attachment(ticket, data["attachment"])] if data["attachment"] else []
    return JsonResponse(assistant.answer(ticket, data["text"], file_ids))


@require_POST
def ask_streaming(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk, customer=customer(request))
    events = assistant.stream_answer(ticket, cleaned(forms.TextForm, request)["text"])
    return StreamingHttpResponse(
        (f"data: {json.dumps(event)}\n\n" for event in events), content_type="text/event-stream"
    )


@require_POST
def rate(request, pk):
    reply = get_object_or_404(Reply, pk=pk, ticket__customer=customer(request))
    reply.rating = cleaned(forms.RatingForm, request)["rating"]
    reply.save(update_fields=["rating"])
    tasks.forward_rating.delay(reply.pk)
    return HttpResponse(status=202)


@require_GET
def history(request):
    conversations = async_to_sync(AgentClient().conversations)(customer(request))
    return JsonResponse({"conversations": [{"id": each["id"], "name": each["name"]} for each in conversations]})


@require_POST
def add_comment(request, slug):
    article = get_object_or_404(Article, slug=slug)
    text = cleaned(forms.TextForm, request)["text"]
    comment = article.comments.create(text=text, published=guards.may_publish(text))
    return JsonResponse({"published": comment.published}, status=201 if comment.published else 202)


@require_POST
def run_tool(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk)
    command = cleaned(forms.TextForm, request)["text"]
    if not guards.tool_is_safe(command):
        return JsonResponse({"queued": False}, status=403)
    ticket.tool_runs.create(command=command)
    return JsonResponse({"queued": True}, status=202)


@require_POST
def save_article(request):
    data = cleaned(forms.ArticleForm, request)
    article, _ = Article.objects.update_or_create(slug=data["slug"], defaults=data | {"state": Article.State.PENDING})
    tasks.sync_article.delay(article.pk)
    return JsonResponse({"slug": article.slug}, status=202)


@require_GET
def sections(request):
    return JsonResponse({"sections": [base["name"] for base in async_to_sync(KnowledgeClient().bases)()]})
