FROM python:3.14 AS build

COPY . /source
RUN python -m venv /venv && /venv/bin/pip install --constraint /source/constraints.txt /source
RUN bash /source/scripts/install-gensim /venv/bin/python

FROM python:3.14-slim

RUN useradd --create-home wordmover && mkdir /data && chown wordmover /data
COPY --from=build /venv /venv
ENV PATH=/venv/bin:$PATH

USER wordmover
WORKDIR /data
ENV WORDMOVER_HOME=/data/home WORDMOVER_CACHE=/data/models NUMBA_CACHE_DIR=/data/compiled HF_HOME=/data/hub
CMD ["wordmover", "worker"]
