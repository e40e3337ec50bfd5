import type { ServiceKind } from "./kind";
import { mysql } from "./mysql";
import { postgres } from "./postgres";
import { redis } from "./redis";

export type { ServiceKind } from "./kind";

export const SERVICE_KINDS: ServiceKind[] = [postgres, mysql, redis];

/** The project's variables cannot replace these, by which commands find their programs and folders. */
export const RESERVED_VARIABLE = /^(PATH|HOME|TMPDIR|TMP|TEMP|SCRATCH|TASKVERIFY_.*)$/i;

/** The variable that tells commands the `$SERVICE_PORT` of a service of the user's own. */
export function portVariable({ name }: { name: string }): string {
  return `SERVICE_${name.toUpperCase().replace(/\W/g, "_")}_PORT`;
}
