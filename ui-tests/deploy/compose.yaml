services:
  api:
    image: app
    stop_grace_period: 30s
    stop_signal: SIGQUIT
