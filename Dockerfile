FROM python:3.12-slim AS build
RUN python -m venv /opt/thudsweb
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip /opt/thudsweb/bin/pip install "/source[sources]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home thuds && install --directory --owner thuds --mode 700 /data
COPY --from=build /opt/thudsweb /opt/thudsweb
# Compiled kernels go on the volume, so that they outlive a container.
ENV PATH=/opt/thudsweb/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    THUDS_ACCOUNTS=1 \
    THUDS_HOME=/data \
    NUMBA_CACHE_DIR=/data/compiled
USER thuds
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["thuds", "serve", "--host", "0.0.0.0", "--no-browser"]
