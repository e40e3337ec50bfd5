import type { ServiceKind } from "./kind";
import { mysql } from "./mysql";
import { postgres } from "./postgres";
import { redis } from "./redis";

export type { ServiceKind } from "./kind";

export const SERVICE_KINDS: ServiceKind[] = [postgres, mysql, redis];

/** The project's variables cannot replace these, by which commands find their programs and folders. */
export const RESERVED_VARIABLE = /^(PATH|HOME|TMPDIR|TMP|TEMP|SCRATCH|TASKVERIFY_.*)$/i;
