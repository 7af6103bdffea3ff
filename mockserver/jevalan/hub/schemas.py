"""A capability's JSON Schemas, checked by the daemon's own validator, so that the messages are the same."""

from typing import Any

import jsonschema_rs

from mockserver.jevalan.errors import Invalid
from mockserver.jevalan.values import member, to_json, with_sorted_keys


class UserSchema:
    def __init__(self, definition: Any) -> None:
        properties = member(definition, "properties")
        self.fields = sorted(properties) if isinstance(properties, dict) else []
        try:
            # As text, because the binding would read a schema that is itself a string as JSON.
            self._validator = jsonschema_rs.validator_for(to_json(definition).decode(), offline=True)
        except ValueError as error:
            raise Invalid(f"esquema inválido: {getattr(error, 'message', error)}") from None

    def first_error(self, value: Any) -> str | None:
        if self._validator.is_valid(value):
            return None
        return next(self._validator.iter_errors(with_sorted_keys(value))).message
