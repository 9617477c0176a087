# Build from the project's root: docker build -f docker/Dockerfile -t zabra .

# The full image has the compiler that better-sqlite3 needs where it finds no binary to download.
FROM node:22-bookworm AS build
WORKDIR /opt/zabra
COPY . .
RUN npm run build && npm prune --omit=dev

FROM node:22-bookworm-slim
WORKDIR /opt/zabra
COPY --from=build /opt/zabra/node_modules node_modules
COPY --from=build /opt/zabra/package.json ./
COPY --from=build /opt/zabra/bin bin
COPY --from=build /opt/zabra/dist dist
COPY docker/zoo.cfg /etc/zabra/zoo.cfg
RUN install -d -o node -g node /data
ENV NODE_ENV=production PATH=/opt/zabra/bin:$PATH
# The user "node", by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# The default data folder is ./data, so commands run with docker exec find the member without flags.
WORKDIR /
VOLUME /data
EXPOSE 2181 2888 3888 8181
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8181/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["zabra"]
CMD ["serve", "/etc/zabra/zoo.cfg"]
