"""Reading an OpenAPI contract: its operations, routes and schemas. Nothing here knows a service."""
