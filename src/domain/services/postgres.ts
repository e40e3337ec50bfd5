import { DATABASE, HOST, type ServiceKind } from "./kind";

const SETTINGS = [
  `listen_addresses=${HOST},::1`,
  "unix_socket_directories=",
  // So that nothing of it lies outside its data folder.
  "dynamic_shared_memory_type=mmap",
  "shared_buffers=32MB",
  "min_wal_size=2MB",
  "max_wal_size=64MB",
  "fsync=off",
  // Otherwise it would write to its journal when no command does.
  "autovacuum=off",
  "full_page_writes=off",
  "lc_messages=C",
  "timezone=UTC",
];

export const postgres: ServiceKind = {
  name: "postgres",
  title: "PostgreSQL",
  port: 5432,
  servers: ["postgres"],
  folders: [
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
    "C:/Program Files/PostgreSQL/*/bin",
  ],
  packages: { apt: "postgresql", brew: "postgresql", conda: "postgresql" },
  variable: "DATABASE_URL",
  scheme: "postgresql",
  schemes: ["postgres", "postgis", "psql", "pgsql"],
  words: ["PG", "POSTGRES", "POSTGRESQL", "DB", "DATABASE"],
  images: "postgres postgresql postgis pgvector timescaledb".split(" "),
  clients:
    "pg pg-promise postgres postgresql slonik psycopg psycopg2 psycopg2-binary asyncpg pgx pq tokio-postgres".split(
      " ",
    ),
  account: { user: "postgres", password: "postgres", database: DATABASE },
  clientVariables: (port) => ({
    PGHOST: HOST,
    PGPORT: `${port}`,
    PGUSER: "postgres",
    PGPASSWORD: "postgres",
    PGDATABASE: DATABASE,
  }),
  prepare: ({ server, prefix }, data) => [
    {
      argv: [
        `${prefix}/bin/initdb`,
        `--pgdata=${data}`,
        ..."--username=postgres --auth=trust --encoding=UTF8 --wal-segsize=1 --no-sync".split(" "),
      ],
    },
    {
      argv: [server, "--single", "-F", "-c", "exit_on_error=on", "-D", data, "postgres"],
      input: `CREATE DATABASE ${DATABASE}\n`,
    },
  ],
  start: (_, data, port) => ["-D", data, "-p", `${port}`, ...SETTINGS.flatMap((setting) => ["-c", setting])],
  journal: "pg_wal",
  ready: "ready to accept connections",
  stop: "SIGINT",
  quit: "SIGQUIT",
};
