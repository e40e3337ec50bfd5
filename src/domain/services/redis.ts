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
  account: { user: "", password: "", database: "" },
  clientVariables: (port) => ({ REDIS_HOST: HOST, REDIS_PORT: `${port}` }),
  prepare: () => [],
  // With a point at which to save, it also saves when it is stopped.
  start: (_, data, port) => ["--port", `${port}`, "--bind", HOST, "-::1", "--dir", data, "--save", "86400", "1"],
  ready: "Ready to accept connections",
  stop: "SIGTERM",
  quit: "SIGKILL",
};
