// Writes test/fixtures/stores/schema-N: a task that was killed halfway, as this version stores it. Run it once for each
// new schema version. A fixture that has been released never changes.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT, planOf, Sandbox, until } from "../test/support/sandbox.js";
import { importSource } from "./import-source.js";

const { openStore, MIGRATIONS } = await importSource(new URL("../src/store/open.ts", import.meta.url));
const folder = join(PROJECT, `test/fixtures/stores/schema-${MIGRATIONS.length}`);
if (existsSync(folder)) throw new Error(`${folder} exists already.`);

const SETTINGS = `checks = ["test ! -e broken"]
final_checks = ["true"]
setup = ["true"]
copy = []
allow = ["go get"]
protect = ["golden/"]
jobs = 4
check_jobs = 2
target = "main"
notify = "true"

[limits]
attempts = 5
cost_usd = 50
tokens = 1000000
job_minutes = 60
step_minutes = 180
silence_minutes = 20
wait_hours = 12
revisions = 3

[agents.mine]
kind = "command"
command = ["stand-in"]

[agents.api]
kind = "builtin"
model = "openai-compatible:coder"
base_url = "http://127.0.0.1:8080/v1"
api_key_env = "MY_KEY"
vision_model = "zai:glm-4.6v"

[roles]
default = ["mine"]
gardener = []
`;
const CODER = `touch "$PAWL_STEP.txt"; result '{"usage":{"input_tokens":10,"output_tokens":5,"cost_usd":1}}'
case "$PAWL_STEP$PAWL_ATTEMPT" in
  step-21) result '{"questions":["Which database?"]}';;
  step-31) touch broken;;
  step-32) rm "$PAWL_RESULT"; touch "$OUT/working"; sleep 20;;
esac`;

const box = new Sandbox();
box.git("init", "--quiet", "--initial-branch", "main");
box.script("stand-in", `OUT=${box.out} exec ${box.agent({ coder: CODER }).command[0]}`);
box.commit({ "feature.md": planOf([], [1], [1], [2, 3]), "pawl.toml": SETTINGS }, "Start");
const run = box.start(["run", "feature.md", "--merge"]);
await box.signal("working");
await until(async () => (await box.json("status", "feature")).data.decisions.length > 0);
await box.pawl("tell", "feature", "Add no dependencies");
run.child.kill("SIGKILL");
await run.done;

mkdirSync(folder, { recursive: true });
const db = openStore(join(box.root, ".git/pawl/state.db"));
db.run("VACUUM INTO ?", join(folder, "state.db"));
db.close();
box.git("bundle", "create", "--quiet", join(folder, "repository.bundle"), "--branches", "--glob=refs/pawl");
writeFileSync(join(folder, "pawl.toml"), SETTINGS);
await box.pawl("abandon", "feature");
await box.dispose();
