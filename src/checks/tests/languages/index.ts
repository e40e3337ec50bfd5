import { go } from "./go";
import { java } from "./java";
import { javascript } from "./javascript";
import type { Language } from "./language";
import { python } from "./python";
import { rust } from "./rust";

const LANGUAGES = [javascript, python, go, rust, java];

export function findLanguage(path: string): Language | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.test(path));
}
