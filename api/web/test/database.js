// The Postgres of a test's own stack, for a past and an outage that no request can bring about.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { stack } from "./fixture.js";

/**
 * @param {string} database
 * @param {string[]} statements
 */
export async function runSql(database, ...statements) {
  // The fifth line of this file names the folder of the server's socket.
  const [, , , , socket = ""] = (await readFile(join(stack.folder, "postgres/postmaster.pid"), "utf8")).split("\n");
  const connection = ["-h", socket, "-p", "5432", "-U", "mekiki", "-d", database];
  const commands = statements.flatMap((statement) => ["-c", statement]);
  await promisify(execFile)("psql", ["-X", "-v", "ON_ERROR_STOP=1", ...connection, ...commands]);
}
