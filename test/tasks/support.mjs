import { readTasks } from "../../src/tasks";

/** Reads `{ path: text or bytes }` as a tree. */
export function read(files, options = {}) {
  const source = {
    list: async () => Object.keys(files),
    read: async (paths) =>
      new Map(paths.filter((path) => path in files).map((path) => [path, Buffer.from(files[path])])),
  };
  return readTasks(source, { folders: [], ...options });
}

export function textsOf(task) {
  return task.criteria.map((criterion) => criterion.text);
}
