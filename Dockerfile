# UNTESTED: this image has never been built. docs/team.md says what was checked.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
ENV NODE_ENV=production KNOCKON_DB=/data/lineage.db
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/examples /app/examples
COPY --from=build /app/dist /app/dist
RUN chmod +x /app/dist/cli.js && ln -s /app/dist/cli.js /usr/local/bin/knockon \
  && install -d -o node -g node /data
USER node
WORKDIR /data
VOLUME /data
EXPOSE 5000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:5000/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["knockon"]
CMD ["serve", "--host", "0.0.0.0"]
