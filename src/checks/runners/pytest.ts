import { delimiter } from "node:path";
import { type Runner, testsIn } from "./runner.ts";

/** It takes itself out of the environment, so that a pytest which the tests themselves start is left alone. */
const PLUGIN = String.raw`import json, os, sys, tempfile

HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [path for path in sys.path if path != HERE]
for name, ours in (("PYTHONPATH", HERE), ("PATH", os.path.join(os.path.dirname(HERE), "bin"))):
    rest = os.pathsep.join(path for path in os.environ.get(name, "").split(os.pathsep) if path != ours)
    if rest:
        os.environ[name] = rest
    else:
        os.environ.pop(name, None)


class Listener:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.out = os.fdopen(tempfile.mkstemp(prefix="out-", dir=HERE)[0], "w", buffering=1)
        self.out.write("\n")

    def write(self, report):
        path, _, names = report.nodeid.partition("::")
        names, bracket, parameters = names.partition("[")
        titles = names.split("::") if names else []
        if titles:
            titles[-1] += bracket + parameters
        message = report.longreprtext[-4000:] if report.failed else None
        test = dict(file=os.path.join(self.root, path), titles=titles, status=report.outcome, message=message)
        self.out.write(json.dumps(test) + "\n")

    def pytest_runtest_logreport(self, report):
        if report.outcome in ("failed", "skipped") or (report.when == "call" and report.passed):
            self.write(report)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.write(report)

    def pytest_unconfigure(self):
        self.out.close()


def pytest_configure(config):
    if os.path.exists(os.path.join(HERE, "crosswise")):
        config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Listener(config))
`;

/** A check may set PYTHONPATH itself. */
const SHIM = `case ":$PYTHONPATH:" in *":$pawl_folder:"*) ;; *) export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}$pawl_folder" ;; esac`;

/** Pytest finds a plugin on its path by itself. A flag could override the project's, or name a plugin that it cannot find. */
export const pytest: Runner = {
  name: "pytest",
  extension: ".py",
  files: {
    "pawl_pytest.py": PLUGIN,
    "pawl_pytest-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: pawl-pytest\nVersion: 1\n",
    "pawl_pytest-1.dist-info/entry_points.txt": "[pytest11]\npawl_pytest = pawl_pytest\n",
  },
  shim: { programs: ["pytest", "python", "python3", "uv", "poetry"], lines: SHIM },
  environment: ({ folder }, env) => ({ PYTHONPATH: [env.PYTHONPATH, folder].filter(Boolean).join(delimiter) }),
  read: testsIn,
};
