# Any image with Python 3.11 or newer and glibc: the CEL engine has no wheel for Alpine.
ARG BASE=docker.io/library/python:3.11-slim

FROM $BASE AS build
ARG PIP_OPTIONS=""
COPY . /source
RUN python3 -m venv /opt/mockserver \
    && /opt/mockserver/bin/pip install --no-cache-dir $PIP_OPTIONS --constraint /source/constraints.txt \
    "/source[forward,uvloop]" \
    && /opt/mockserver/bin/pip uninstall --yes pip setuptools

FROM $BASE
COPY --from=build /opt/mockserver /opt/mockserver
ENV PATH=/opt/mockserver/bin:$PATH
ENV MOCKSERVER_HOST=0.0.0.0
USER 10001:10001
# Jevalan, EvoAI, control
EXPOSE 8080 8081 8082
HEALTHCHECK --interval=2s --timeout=5s --start-period=10s --retries=5 CMD ["mockserver", "health"]
ENTRYPOINT ["mockserver"]
CMD ["serve"]
