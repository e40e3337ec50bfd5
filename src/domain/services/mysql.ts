import { DATABASE, HOST, type Installed, type ServiceKind } from "./kind";

const USER = "taskverify";
const ACCOUNT = `CREATE DATABASE IF NOT EXISTS ${DATABASE};
CREATE USER IF NOT EXISTS '${USER}'@'%' IDENTIFIED BY '${USER}';
GRANT ALL ON *.* TO '${USER}'@'%' WITH GRANT OPTION;
`;

/** MySQL, or MariaDB, which many systems install under that name. */
export const mysql: ServiceKind = {
  name: "mysql",
  title: "MySQL",
  port: 3306,
  servers: ["mariadbd", "mysqld"],
  folders: ["/usr/sbin", "/usr/local/mysql/bin", "C:/Program Files/MySQL/*/bin"],
  packages: { apt: "default-mysql-server", brew: "mysql", conda: "mysql-server" },
  variable: "DATABASE_URL",
  scheme: "mysql",
  schemes: ["mysql", "mariadb"],
  words: ["MYSQL", "MARIADB", "DB", "DATABASE"],
  images: "mysql mysql-server mariadb".split(" "),
  clients: "mysql mysql2 mariadb mysqlclient pymysql aiomysql mysql-connector-python mysql-connector-j".split(" "),
  account: { user: USER, password: USER, database: DATABASE },
  clientVariables: (port) => ({
    MYSQL_HOST: HOST,
    MYSQL_PORT: `${port}`,
    MYSQL_TCP_PORT: `${port}`,
    MYSQL_USER: USER,
    MYSQL_PASSWORD: USER,
    MYSQL_DATABASE: DATABASE,
  }),
  prepare(installed, data) {
    const options = listOptions(installed, data);
    if (!isMariaDb(installed)) return [{ argv: [installed.server, ...options, "--initialize-insecure"] }];
    const install = [`--basedir=${installed.prefix}`, "--auth-root-authentication-method=normal", "--skip-test-db"];
    return [{ argv: [`${installed.prefix}/bin/mariadb-install-db`, ...options, ...install] }];
  },
  files: { "account.sql": ACCOUNT },
  start: (installed, data, port) => [
    ...listOptions(installed, data),
    `--bind-address=${HOST}`,
    `--port=${port}`,
    `--init-file=${data}/account.sql`,
    // Relative to the data folder, whose path may be too long for a socket.
    "--socket=mysql.sock",
    "--pid-file=mysql.pid",
    // The log of changes is the one journal that MySQL and MariaDB both write at once, for every kind of table.
    "--log-bin=changes",
    "--server-id=1",
    "--sync-binlog=0",
    "--log-bin-trust-function-creators",
    "--innodb-flush-log-at-trx-commit=0",
  ],
  journal: "changes.",
  ready: ": ready for connections",
  stop: "SIGTERM",
  quit: "SIGKILL",
};

function isMariaDb({ realServer }: Installed): boolean {
  return /mariadbd(\.exe)?$/.test(realServer);
}

function listOptions(installed: Installed, data: string): string[] {
  return [
    // The machine's settings name the user's own data folder and socket.
    "--no-defaults",
    `--datadir=${data}`,
    "--character-set-server=utf8mb4",
    "--innodb-use-native-aio=0",
    ...(isMariaDb(installed)
      ? ["--innodb-log-file-size=8M"]
      : ["--loose-innodb-redo-log-capacity=16M", "--loose-mysqlx=OFF", "--secure-file-priv=NULL"]),
  ];
}
