import { SERVICE_KINDS } from "../../src/domain/services";
import { explainInstall, findService } from "../../src/sandbox";

export async function needsServices(context, ...names) {
  for (const kind of SERVICE_KINDS.filter(({ name }) => names.includes(name)))
    if (!(await findService(kind, process.cwd()))) context.skip(explainInstall(kind).message);
}
