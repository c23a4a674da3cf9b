# The server, with the bundled `post`. See docs/how-to/serve.md.
FROM python:3.11-slim AS build
COPY . /clone
RUN python -m venv /venv \
    && /venv/bin/pip install --no-cache-dir --constraint /clone/constraints.txt \
        "/clone[web,ocr,arrow]"

FROM python:3.11-slim
COPY --from=build /venv /venv
RUN useradd --create-home deadpan
USER deadpan
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["/venv/bin/deadpan", "serve", "--host", "0.0.0.0"]
