# Any Debian 12 base will do: its Python 3.11 is the newest that ricxappframe supports.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BASE_IMAGE} AS python
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --uid 10001 --no-create-home --home-dir /tmp jamwatch \
    && install -d -o jamwatch -g jamwatch /var/lib/jamwatch
# Compiled for a generic processor, the cache made at build time is good on every node.
ENV PATH=/opt/jamwatch/bin:$PATH \
    XDG_STATE_HOME=/var/lib \
    XDG_CACHE_HOME=/tmp/cache \
    MPLCONFIGDIR=/tmp/matplotlib \
    NUMBA_CACHE_DIR=/tmp/numba \
    NUMBA_CPU_NAME=generic \
    PYTHONUNBUFFERED=1

FROM python AS tools
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv && python3 -m venv /opt/jamwatch
WORKDIR /source

FROM tools AS build
COPY deploy/requirements.txt deploy/
RUN pip install --no-cache-dir --no-deps -r deploy/requirements.txt
COPY . .
RUN deploy/install.sh

FROM tools AS build-osc
RUN apt-get install -y --no-install-recommends gcc libc6-dev python3-dev
COPY deploy/requirements-osc.txt deploy/
RUN pip install --no-cache-dir --no-deps -r deploy/requirements-osc.txt
COPY . .
RUN deploy/install.sh

FROM python AS runtime
COPY deploy/entrypoint.sh /usr/local/bin/entrypoint
EXPOSE 8080 4560 4561 4570
ENTRYPOINT ["entrypoint"]
CMD ["run"]

# With ricxappframe and the makers' librmr (amd64 only), for `ric.rmr.transport: librmr`.
FROM runtime AS osc
ARG LIBRMR_URL=https://packagecloud.io/o-ran-sc/release/packages/debian/stretch/rmr_4.9.4_amd64.deb/download.deb
ADD ${LIBRMR_URL} /tmp/rmr.deb
RUN dpkg -i /tmp/rmr.deb && rm /tmp/rmr.deb \
    && ln -sf librmr_si.so.4.9.4 /usr/local/lib/librmr_si.so && ldconfig
ENV LD_LIBRARY_PATH=/usr/local/lib
COPY --from=build-osc /opt/jamwatch /opt/jamwatch
VOLUME ["/tmp", "/var/lib/jamwatch"]
USER 10001:10001

FROM runtime AS default
COPY --from=build /opt/jamwatch /opt/jamwatch
VOLUME ["/tmp", "/var/lib/jamwatch"]
USER 10001:10001
