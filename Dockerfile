# The prediction server, on the slim package:
#   docker build -t deadpan .
#   docker run -p 8000:8000 -e DEADPAN_API_KEY=... deadpan
FROM python:3.11-slim
RUN --mount=type=bind,target=/clone \
    pip install --no-cache-dir --constraint /clone/constraints.txt "/clone/slim[pictures,web]" \
    && useradd --create-home deadpan
USER deadpan
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["deadpan", "serve", "--host", "0.0.0.0"]
