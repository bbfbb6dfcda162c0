# From the workspace's root:
#   docker build -f examples/reservations/deploy/Dockerfile -t reservations:0.1.0 .

FROM rust:1-bookworm AS build
WORKDIR /source
# This includes deploy/kubernetes.yaml, which the compiler reads.
COPY . .
RUN cargo build --locked --release -p reservations --bin reservations

FROM debian:bookworm-slim
RUN install -d -o 10001 -g 10001 /data
COPY --from=build /source/target/release/reservations /usr/local/bin/
USER 10001:10001
ENV ADDRESS=0.0.0.0:8080 DATABASE=/data/reservations.db
EXPOSE 8080
# In this form no shell stands between the signal and the program.
ENTRYPOINT ["/usr/local/bin/reservations"]
