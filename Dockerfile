# Any glibc image with Node.js, npm and a shell will do.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --prefer-offline --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.mjs scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY recordings recordings
RUN ln -s /app/dist/cli/main.js /usr/local/bin/kubelet-check && mkdir /data && chown 1000:1000 /data
ENV NODE_ENV=production HOST=0.0.0.0 DATA_DIR=/data
# On a large host V8 would collect late, and hold twice the memory that a sweep needs.
ENV NODE_OPTIONS="--max-semi-space-size=4 --max-old-space-size=512"
# glibc would give each of Node's threads a heap of its own.
ENV MALLOC_ARENA_MAX=1
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["kubelet-check"]
CMD ["serve"]
