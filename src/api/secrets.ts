export { learnSecrets } from "../tasks/secrets.ts";
