/** What this browser keeps for a task, such as the files that were viewed. */
export function stored<Value>(name: string, empty: Value) {
  const key = () => `${name} ${document.getElementById("change")?.dataset.key}`;
  return {
    get: (): Value => JSON.parse(localStorage.getItem(key()) ?? "null") ?? empty,
    set: (value: Value) => localStorage.setItem(key(), JSON.stringify(value)),
  };
}
