# Postgres, Valkey, one API node and any number of runtime nodes. See docs/deploy.md.
name: agent-computer

x-node: &node
  image: agent-computer
  pull_policy: never
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_healthy }
  # Model keys, networks and any other setting reach the nodes from here.
  env_file: .env
  read_only: true
  cap_drop: [ALL]
  # Above --drain-seconds, which is 300.
  stop_grace_period: 330s

x-environment: &environment
  DATABASE_URL: postgres://agent_computer:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/agent_computer
  REDIS_URL: redis://:${VALKEY_PASSWORD:?set it in deploy/.env}@valkey
  AGENT_COMPUTER_MASTER_KEY: ${AGENT_COMPUTER_MASTER_KEY:?set it in deploy/.env}
  AGENT_COMPUTER_NODE_SECRET: ${AGENT_COMPUTER_NODE_SECRET:?set it in deploy/.env}
  AGENT_COMPUTER_PUBLIC_URL: ${AGENT_COMPUTER_PUBLIC_URL:-http://localhost:4020}
  AGENT_COMPUTER_STORE: ${AGENT_COMPUTER_STORE:-/store}
  AGENT_COMPUTER_PRICE: ${AGENT_COMPUTER_PRICE:-0}

services:
  api:
    <<: *node
    build:
      context: ..
      args:
        DESKTOP: ${DESKTOP:-off}
    command: [serve]
    environment:
      <<: *environment
      AGENT_COMPUTER_OWNER_KEY: ${AGENT_COMPUTER_OWNER_KEY:?set it in deploy/.env}
    ports: ["${LISTEN:-127.0.0.1:4020}:4020"]
    volumes: [/data, "store:/store", "backups:/backups"]
    tmpfs: [/tmp]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4020/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      start_period: 60s

  runtime:
    <<: *node
    command: [node]
    environment:
      <<: *environment
      AGENT_COMPUTER_OWNER_KEY: ""
    volumes: [/data, /tmp, "store:/store"]
    # What the jail needs in order to make its namespaces and mounts. It needs no capability.
    security_opt:
      - no-new-privileges:true
      - seccomp=./seccomp.json
      - apparmor=unconfined
      - systempaths=unconfined
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4021/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: agent_computer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is closed while the first start sets the database up.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agent_computer]
      interval: 5s
      start_period: 60s

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    # It saves nothing, since Postgres is the truth.
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?set it in deploy/.env}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  postgres:
  store:
  backups:
