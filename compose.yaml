# docker compose up --wait
services:
  mockserver:
    build: .
    image: mockserver
    ports:
      - "127.0.0.1:8080:8080" # Jevalan
      - "127.0.0.1:8081:8081" # EvoAI
      - "127.0.0.1:8082:8082" # the control API and the dashboard
    volumes:
      - "${FIXTURES_DIR:-./fixtures}:/fixtures:ro" # a folder such as `mockserver init` makes
    environment:
      MOCKSERVER_EVOAI_FIXTURES: /fixtures/evoai.yaml
      MOCKSERVER_JEVALAN_FIXTURES: /fixtures/jevalan.yaml
      MOCKSERVER_CONTROL_TOKEN: "${MOCKSERVER_CONTROL_TOKEN:-}"
    read_only: true
    cap_drop: [ALL]
