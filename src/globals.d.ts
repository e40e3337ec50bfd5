/** The folder of the built files, set by the bundler. */
declare const DIST_DIR: string;

declare module "*.md" {
  const text: string;
  export default text;
}
