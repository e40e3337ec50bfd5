import type { Routine, Suspicion } from "../model";

type Report = (severity: Suspicion["severity"], rule: string, message: string) => Suspicion;

/** Makes findings at a line of the work. */
export function at(place: Pick<Routine, "file" | "line">, line = place.line): Report {
  return (severity, rule, message) => ({ severity, rule, file: place.file, line, message });
}

/** Makes findings at a line that only the base has. */
export function atBase(place: Pick<Routine, "file" | "line">, line = place.line): Report {
  return (...report) => ({ ...at(place, line)(...report), side: "base" });
}

export function softened(finding: Suspicion): Suspicion {
  return { ...finding, severity: "warn" };
}
