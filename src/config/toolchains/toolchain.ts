import type { CiJob } from "../ci.ts";

/** How a project is installed and checked. */
export interface Toolchain {
  setup: string[];
  checks: string[];
}

/** What one detector finds in a folder. */
export interface Detected extends Toolchain {
  /** It has tests that a project of the same kind at the root does not answer for. */
  standsApart?: boolean;
}

/** A folder that may hold a project. */
export interface Project {
  has(name: string): boolean;
  read(name: string): string;
  /** What the CI runs in this folder. */
  ci: CiJob[];
  /** The folders below it that may hold projects of their own. Only the root has any. */
  folders: string[];
  /** The repository's root, if this is a folder below it. */
  outer?: Project;
  /** The user has named the checks, so those that are detected need nothing installed. */
  hasOwnChecks: boolean;
}
