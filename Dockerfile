FROM python:3.11-slim

RUN useradd --create-home wordmover && mkdir /data && chown wordmover /data
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source

USER wordmover
WORKDIR /data
ENV WORDMOVER_HOME=/data/home WORDMOVER_CACHE=/data/models NUMBA_CACHE_DIR=/data/compiled HF_HOME=/data/hub
CMD ["wordmover", "worker"]
