FROM python:3.11-slim-bookworm

# Tesseract reads Korean scans, and LibreOffice .doc, .ppt, .rtf, .odt and .odp files. Git is for its connector.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        git tesseract-ocr tesseract-ocr-kor libreoffice-writer libreoffice-impress \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/citewell
ENV UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 UV_CONSTRAINT=constraints.txt
# A CUDA version, such as `cu130`, gives an image for a GPU.
ARG UV_TORCH_BACKEND=cpu
COPY pyproject.toml constraints.txt ./
# hadolint ignore=DL3013
RUN pip install --no-cache-dir uv && uv pip install --requirements pyproject.toml --all-extras
COPY README.md LICENSE ./
COPY citewell citewell
RUN uv pip install --no-deps . \
    && useradd --uid 1000 --create-home citewell \
    && install --directory --owner citewell /data /files /models

USER 1000
WORKDIR /data
ENV CITEWELL_HOME=/data CITEWELL_MODEL_CACHE=/models/exported HF_HOME=/models/hub
VOLUME ["/data", "/models"]
EXPOSE 8000
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["citewell"]
CMD ["serve", "--host", "0.0.0.0"]
