services:
  reservations:
    build:
      context: ../../..
      dockerfile: examples/reservations/deploy/Dockerfile
    image: reservations:0.1.0
    # The default of 10s would kill it in the middle of the drain.
    stop_grace_period: 30s
    ports:
      - "127.0.0.1:8080:8080"
    volumes:
      - data:/data

volumes:
  data:
