# docker build -f runtime/maxdiffusion/Dockerfile --build-arg DEVICE=tpu -t gen-maxdiffusion runtime
ARG BASE=python:3.12.12-slim-bookworm@sha256:593bd06efe90efa80dc4eee3948be7c0fde4134606dd40d8dd8dbcade98e669c

# MaxDiffusion is not on PyPI. To build a fork, add --build-context source=FOLDER.
FROM scratch AS source
ARG COMMIT=7cfb8801d41d1728f0232cd7ee59e900a151fecf
ADD https://github.com/AI-Hypercomputer/maxdiffusion.git#$COMMIT /

FROM $BASE
RUN useradd --create-home --uid 1000 gen
WORKDIR /app

# Its commands name files of the checkout, which is therefore the working directory.
COPY --from=source --chown=1000:1000 / /app

# Upstream lists every package with the version that it tests as a lower bound, so the lowest resolution is its lock.
RUN python3 -m pip install --no-cache-dir uv==0.13.15 \
    && uv pip install --system --no-cache --compile-bytecode --resolution lowest \
       -r dependencies/requirements/generated_requirements/requirements.txt \
    && uv pip install --system --no-cache --no-deps --editable . \
    && chown gen:gen /app
# The trainers save plain arrays, but restore into Flax's boxes. That fails, and they go on silently with a random UNet.
RUN unboxed='jax.tree.map(lambda x: getattr(x, "value", x), \1, is_leaf=lambda x: hasattr(x, "unbox"))' \
    && sed -Ei "s/PyTreeRestore\(item=(abstract_unboxed_pre_state)\)/PyTreeRestore(item=$unboxed)/" \
       src/maxdiffusion/checkpointing/checkpointing_utils.py

# tpu or gpu. The layers above are the same for both.
ARG DEVICE=tpu
# Every config says `hardware: 'tpu'`, and with that the pods of a GPU run would each train alone, after a warning.
RUN case "$DEVICE" in \
      tpu) ;; \
      gpu) sed -i "s/^hardware: 'tpu'/hardware: 'gpu'/" src/maxdiffusion/configs/*.yml \
           && uv pip uninstall --system libtpu \
           && uv pip install --system --no-cache "jax[cuda12]==$(python3 -c 'import jax; print(jax.__version__)')" ;; \
      *) echo "DEVICE must be tpu or gpu" >&2; exit 1 ;; \
    esac

COPY launch.py /opt/gen/
COPY bin /opt/gen/bin
ENV GEN_LAUNCHER=/opt/gen/launch.py PATH=/opt/gen/bin:$PATH:/home/gen/.local/bin PYTHONUNBUFFERED=1
# Where GKE mounts the GPU driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 1000:1000
ENTRYPOINT ["/opt/gen/launch.py", "--"]
