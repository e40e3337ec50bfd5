import { SERVICE_KINDS, type ServiceKind } from "../../domain/services";
import type { Declarations } from "./declarations";

export interface WantedService {
  kind: ServiceKind;
  /** The files that speak for it. */
  files: string[];
  /** CI starts it for the tests, or a compose file runs it and a manifest has its client. */
  isCertain: boolean;
}

export function findServices({ jobs, composeFiles, packages, manifests }: Declarations): WantedService[] {
  const wanted = SERVICE_KINDS.map((kind) => {
    const running = (all: { file: string; images: string[] }[]): string[] =>
      all.filter(({ images }) => images.some((image) => isImageOf(kind, image))).map(({ file }) => file);
    const [inCi, composed] = [running(jobs), running(composeFiles)];
    const named = new RegExp(`(?<![\\w-])(${kind.clients.join("|")})(?![\\w-])`, "i");
    const depending = [
      ...packages.filter((each) => kind.clients.some((name) => name in each.dependencies)).map(({ file }) => file),
      ...[...manifests].filter(([, text]) => named.test(text.replace(COMMENT, ""))).map(([file]) => file),
    ];
    const isCertain = inCi.length > 0 || (composed.length > 0 && depending.length > 0);
    return { kind, files: [...new Set([...inCi, ...composed, ...depending])], isCertain };
  });
  // The first database gets DATABASE_URL.
  return wanted.filter(({ files }) => files.length > 0).sort((a, b) => Number(b.isCertain) - Number(a.isCertain));
}

/** The images that CI starts for the tests and that we cannot. */
export function findOtherImages({ jobs }: Declarations): string[] {
  const images = jobs.flatMap(({ images }) => images);
  return [...new Set(images.filter((image) => !SERVICE_KINDS.some((kind) => isImageOf(kind, image))))];
}

const COMMENT = /(^|\s)(#|\/\/).*/g;

function isImageOf({ images }: ServiceKind, image: string): boolean {
  return images.includes(image.replace(/[:@][^/]*$/, "").replace(/.*\//, ""));
}
