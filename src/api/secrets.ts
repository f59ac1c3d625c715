export { learnSecrets } from "../run/secrets.ts";
