import logging
import math

from django.http import JsonResponse
from django.utils.deprecation import MiddlewareMixin

from supportdesk.clients.errors import UpstreamError

log = logging.getLogger(__name__)


class UpstreamErrorMiddleware(MiddlewareMixin):
    """Answers 503 when it is worth trying again, and 502 when it is not."""

    def process_exception(self, request, exception):
        if not isinstance(exception, UpstreamError):
            return None
        log.error("%s %s failed upstream: %s", request.method, request.path, exception)
        if not exception.transient:
            return JsonResponse({"error": "upstream_failed"}, status=502)
        headers = {"Retry-After": str(math.ceil(exception.retry_after or 30))}
        return JsonResponse({"error": "try_again_later"}, status=503, headers=headers)
