"""EvoAI's errors, in its own words."""

from collections.abc import Mapping, Sequence

from mockserver.documents.schema import Problem
from mockserver.wire.reply import FieldsAtFault

_MOST_PROBLEMS_NAMED = 10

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

    @property
    def fields(self) -> FieldsAtFault:
        keywords = {field_name(each)[:200]: each.keyword for each in self.problems[:_MOST_PROBLEMS_NAMED] if each.at}
        unknown = [name for name, keyword in keywords.items() if keyword == "additionalProperties"]
        missing = [name for name, keyword in keywords.items() if keyword == "required"]
        misspelt = (*unknown, *missing) if len(unknown) == len(missing) == 1 else ()
        others = [(name,) for name in keywords if name not in misspelt]
        return (misspelt, *others) if misspelt else tuple(others)


def field_name(problem: Problem) -> str:
    return ".".join(map(str, problem.at))


def invalid(problems: Sequence[Problem]) -> ApiError:
    details: dict[str, str] = {}
    for problem in problems:
        if problem.at:
            detail = _DETAIL_BY_KEYWORD.get(problem.keyword, "Недопустимое значение")
            details.setdefault(field_name(problem), detail)
    error = ApiError("invalid_request", "; ".join(map(str, problems[:_MOST_PROBLEMS_NAMED])), details=details or None)
    error.problems = problems
    return error


def invalid_parts(problems: Mapping[str, Sequence[Problem]]) -> ApiError:
    """Refuses a request for the problems of its parts, such as "query" and "body"."""
    missing_from = {each.at: part for part, found in problems.items() for each in found if each.keyword == "required"}
    misplaced = {}
    for part, found in problems.items():
        for at in (each.at for each in found if each.keyword == "additionalProperties" and each.at in missing_from):
            misplaced[at] = f'the key "{at[-1]}" belongs in the {missing_from[at]}, not in the {part}'
    everything = [each for found in problems.values() for each in found]
    error = invalid(everything)
    reasons = (misplaced.get(each.at, str(each)) for each in everything[:_MOST_PROBLEMS_NAMED])
    error.reason = "; ".join(dict.fromkeys(reasons))
    return error


def not_found(kind: str, record_id: str, owner: str) -> ApiError:
    error = ApiError("not_found", f"{owner} has no {kind} {record_id}")
    error.sought = kind, record_id
    return error
