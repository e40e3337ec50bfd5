import { HOST, type ServiceKind } from "./kind";

export const redis: ServiceKind = {
  name: "redis",
  title: "Redis",
  port: 6379,
  servers: ["redis-server", "valkey-server"],
  folders: [],
  packages: { apt: "redis-server", brew: "redis", conda: "redis-server" },
  variable: "REDIS_URL",
  scheme: "redis",
  schemes: ["redis", "valkey"],
  words: ["REDIS", "VALKEY"],
  images: "redis redis-stack redis-stack-server valkey".split(" "),
  clients: "redis ioredis bull bullmq django-redis go-redis jedis sidekiq".split(" "),
  account: { user: "", password: "", database: "" },
  clientVariables: (port) => ({ REDIS_HOST: HOST, REDIS_PORT: `${port}` }),
  prepare: () => [],
  start: (_, data, port) => [
    ...["--port", `${port}`, "--bind", HOST, "--dir", data],
    ...["--save", "", "--appendonly", "yes", "--appendfsync", "no"],
  ],
  journal: "appendonly",
  ready: "Ready to accept connections",
  stop: "SIGTERM",
  quit: "SIGKILL",
};
