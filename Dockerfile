# One image for both kinds of node: `serve` (the default) and `node`. See docs/deploy.md.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
# "on" adds the packages of the desktop tier.
ARG DESKTOP=off
ARG DESKTOP_PACKAGES="xvfb openbox tint2 lxterminal mousepad thunar chromium curl dbus-daemon at-spi2-core \
  python3-dbus python3-pil python3-xlib adwaita-icon-theme librsvg2-common fonts-dejavu-core fonts-noto-cjk"
# Debian serves only its newest Chromium, so versions cannot be pinned.
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
  && if [ "$DESKTOP" = on ]; then more="$DESKTOP_PACKAGES"; else more=""; fi \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    tini ca-certificates chromium-headless-shell bubblewrap socat libnss3-tools ffmpeg fonts-liberation fonts-noto-color-emoji $more \
  && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it is mounted on.
# An Ubuntu host's AppArmor profile, deploy/apparmor-profile, names the copy of bubblewrap.
RUN install -d -o 1000 -g 1000 -m 700 /data /store /backups \
  && install -D /usr/bin/bwrap /usr/local/lib/agent-computer/bwrap \
  && ln -s /app/dist/cli/main.js /usr/local/bin/agent-computer
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist

ENV AGENT_COMPUTER_HOST=0.0.0.0 AGENT_COMPUTER_DATA_DIR=/data
# By number, so that Kubernetes can see that it is not root.
USER 1000:1000
WORKDIR /data
EXPOSE 4020 4021
# tini passes SIGTERM on, and reaps what browsers leave behind.
ENTRYPOINT ["tini", "--", "agent-computer"]
CMD ["serve"]
