"""What a Swagger 2.0 or OpenAPI 3.x file declares, in one form for every dialect."""
