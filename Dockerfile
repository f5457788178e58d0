FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/lore ./cmd/lore
RUN mkdir /out/data /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/lore /usr/local/bin/lore
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
# The database and the settings are in /data/lore.
ENV XDG_DATA_HOME=/data XDG_CONFIG_HOME=/data LORE_LISTEN_HOST=0.0.0.0
VOLUME /data
WORKDIR /data
EXPOSE 3207
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["lore", "health"]
ENTRYPOINT ["lore"]
CMD ["start", "--first-key"]
