/** How a project is installed and checked, going by the files at its root. */
export interface Toolchain {
  setup: string[];
  checks: string[];
}

export interface Project {
  has(name: string): boolean;
  read(name: string): string;
  /** The user has named the checks, so those that are detected need nothing installed. */
  hasOwnChecks: boolean;
}
