export interface Repository {
  /** The real path of the working tree's root. */
  root: string;
  gitDirectory: string;
  commonDirectory: string;
}
