import type { Workspace } from "../engine/workspace.ts";
import { Caller } from "../run/pull/caller.ts";
import { openRoadmap, type Roadmap, workspaceIfAny } from "../run/roadmap/roadmap.ts";
import { oneLine } from "../text/inert.ts";
import { createRedact, type Redact } from "../text/redact.ts";
import { secretsInEnvironment } from "../text/secrets.ts";

/** One call of an agent that pulls its work from Pawl. */
export interface Call {
  roadmap: Roadmap;
  /** Throws where there is no repository to work in. */
  caller(): Caller;
  /** Aborted once the answer can no longer reach the caller. */
  signal: AbortSignal;
}

/** A calling agent, for as long as it is connected. The jobs that it takes are leased to this process. */
export class Connection {
  #workspace: Workspace | null = null;
  #caller: Caller | undefined;

  constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** The repository may be made, and the branch switched, between two calls. */
  async begin(clientName: string, signal: AbortSignal): Promise<Call> {
    this.#workspace ??= workspaceIfAny(this.cwd, this.env);
    const roadmap = await openRoadmap(this.#workspace, this.cwd, this.env);
    const caller = () => {
      this.#caller ??= new Caller(roadmap.workspace ?? roadmap.requireTarget().workspace);
      this.#caller.label = oneLine(clientName, 40) || this.#caller.label;
      return this.#caller;
    };
    return { roadmap, caller, signal };
  }

  get redact(): Redact {
    return this.#workspace?.redact ?? createRedact(secretsInEnvironment(this.env));
  }

  close(): void {
    this.#workspace?.close();
  }
}
