#!/usr/bin/env node
import { main } from "../src/cli/main.js";

const { status, stdout, stderr } = main(process.argv.slice(2), process.env);
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = status;
