"""EvoAI's errors, in its own words."""

from collections.abc import Sequence

from mockserver.documents.schema import Problem

STATUS_AND_MESSAGE = {
    "invalid_request": (400, "Неверный запрос"),
    "invalid_api_key": (401, "Неверный API-ключ"),
    "api_disabled": (403, "Доступ по API выключен"),
    "document_limit_reached": (403, "Достигнут лимит документов по тарифу"),
    "storage_limit_reached": (403, "Достигнут лимит объёма по тарифу"),
    "not_found": (404, "Не найдено"),
    "method_not_allowed": (405, "Метод не поддерживается"),
    "rate_limited": (429, "Слишком много запросов, повторите позже"),
    "credits_exhausted": (429, "e^кредиты закончились. Доступ восстановится {returns_at}"),
    "internal_error": (500, "Внутренняя ошибка сервиса"),
}

_OUT_OF_BOUNDS = "Значение вне допустимых границ"
_DETAIL_BY_KEYWORD = {
    "additionalProperties": "Неизвестный параметр",
    "required": "Обязательный параметр не передан",
    "type": "Неверный тип значения",
    "format": "Неверный формат значения",
    "pattern": "Неверный формат значения",
    "repeated": "Параметр передан несколько раз",
    "fileType": "Недопустимый тип файла",
    "fileSize": "Файл слишком большой",
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _OUT_OF_BOUNDS),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), _OUT_OF_BOUNDS),
}


class ApiError(Exception):
    """One of EvoAI's refusals. Its `reason` is for the journal and the log, and the rest goes on the wire."""

    problems: Sequence[Problem] = ()  # of an invalid request
    sought: tuple[str, str] | None = None  # the kind and the id of what was not found

    def __init__(self, code: str, reason: str, *, details: dict[str, str] | None = None, returns_at: str = "") -> None:
        self.code = code
        self.reason = reason
        self.details = details
        self.status, message = STATUS_AND_MESSAGE[code]
        self.message = message.format(returns_at=returns_at)


def invalid(problems: Sequence[Problem]) -> ApiError:
    details: dict[str, str] = {}
    for problem in problems:
        if problem.at:
            detail = _DETAIL_BY_KEYWORD.get(problem.keyword, "Недопустимое значение")
            details.setdefault(".".join(map(str, problem.at)), detail)
    error = ApiError("invalid_request", "; ".join(map(str, problems[:10])), details=details or None)
    error.problems = problems
    return error


def not_found(kind: str, record_id: str, owner: str) -> ApiError:
    error = ApiError("not_found", f"{owner} has no {kind} {record_id}")
    error.sought = kind, record_id
    return error
