# One image for every service and command. From the repository's root:
#   docker build -f deploy/Dockerfile -t bookside .
#   docker run bookside run embedder --host 0.0.0.0

FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/bookside \
    && /opt/bookside/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src
ENV HF_HOME=/opt/models
# `on` adds the models for other languages, which a container cannot download.
ARG MULTILINGUAL=off
# Once converted, the original weights are not needed. The services read the rest as another user.
RUN BOOKSIDE_MULTILINGUAL=$MULTILINGUAL /opt/bookside/bin/python -m bookside_embedder.fetch \
    && find /opt/models -name '*.safetensors' -exec sh -c 'rm "$(readlink -f "$1")"' sh {} ';' \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim
COPY --from=build /opt/bookside /opt/bookside
COPY --from=build /opt/models /opt/models
RUN useradd --uid 10001 --no-create-home --home-dir /data bookside \
    && install -d -o bookside -g bookside /data
ENV PATH=/opt/bookside/bin:$PATH \
    HF_HOME=/opt/models \
    HF_HUB_OFFLINE=1 \
    BOOKSIDE_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["bookside"]
CMD ["--help"]
