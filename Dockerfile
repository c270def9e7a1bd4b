# One image holds `firn` and the three services. With no command it runs `firn serve`.

FROM rust:1.95.0-bookworm AS build
WORKDIR /src
COPY . .
# The caches keep the dependencies between builds. Cargo goes by file times, which a copy does not keep in step with
# the cache, so Firn's own crates are marked as changed.
RUN --mount=type=cache,id=firn-registry,target=/usr/local/cargo/registry \
    --mount=type=cache,id=firn-target,target=/src/target,sharing=locked \
    touch crates/*/src/*.rs services/*/src/*.rs \
 && cargo build --release --locked -p firn -p firn-id-gen -p firn-redirect -p firn-analytics \
 && mkdir -p /out/bin /out/empty \
 && cd target/release && cp firn firn-id-gen firn-redirect firn-analytics /out/bin/

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/empty /var/lib/firn
COPY --from=build --chown=65532:65532 /out/empty /secrets
USER 65532:65532
ENV PATH=/usr/local/bin FIRN_LISTEN=0.0.0.0:8080 FIRN_DATA_DIR=/var/lib/firn TMPDIR=/var/lib/firn
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["firn", "health"]
CMD ["firn", "serve"]
