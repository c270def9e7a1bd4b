# One program, which is `firn` and, under their names, the three services. With no command it runs `firn serve`.

FROM rust:1.95.0-trixie AS build
# `dist` makes a faster program, and takes more than twice as long to build.
ARG PROFILE=release
WORKDIR /src
COPY . .
# The caches keep the dependencies between builds. Cargo goes by file times, which a copy does not keep in step with
# the cache, so Firn's own crates are marked as changed.
RUN --mount=type=cache,id=firn-registry,target=/usr/local/cargo/registry \
    --mount=type=cache,id=firn-target,target=/src/target,sharing=locked \
    touch crates/*/src/*.rs services/*/src/*.rs \
 && cargo build --profile "$PROFILE" --locked \
 && mkdir -p /out/bin /out/empty \
 && cp "target/$PROFILE/firn" /out/bin/ \
 && for service in id-gen redirect analytics; do ln -s firn "/out/bin/firn-$service"; done

FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/empty /var/lib/firn
COPY --from=build --chown=65532:65532 /out/empty /secrets
USER 65532:65532
ENV PATH=/usr/local/bin FIRN_LISTEN=0.0.0.0:8080 FIRN_DATA_DIR=/var/lib/firn TMPDIR=/var/lib/firn
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["firn", "health"]
CMD ["firn", "serve"]
