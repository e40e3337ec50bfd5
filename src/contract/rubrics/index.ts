import type { Rubric } from "../../domain/rubric";

export const SHIPPED_RUBRICS: ReadonlyMap<string, Rubric> = new Map();
