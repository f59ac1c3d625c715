import { TEMPLATES } from "./templates.js";

const MOST_TRIES = 5;

export function createOutbox(app) {
  const table = app.store.table("outbox");

  function queue(customerId, template, data) {
    const { name, email } = app.customers.get(customerId);
    const [subject, ...lines] = TEMPLATES[template](data);
    const id = app.store.nextId("E");
    table.put(id, { id, to: email, subject, body: [`Dear ${name},`, "", ...lines].join("\n"), tries: 0 });
  }

  function waiting() {
    return table.where(({ tries }) => tries < MOST_TRIES);
  }

  function send(mail) {
    try {
      app.mailer.send({ to: mail.to, subject: mail.subject, body: mail.body });
    } catch (error) {
      table.put(mail.id, { ...mail, tries: mail.tries + 1, error: error.message });
      return false;
    }
    table.remove(mail.id);
    return true;
  }

  /** Gives the number that were sent. Each is struck off at once, since sending cannot be undone. */
  function deliver() {
    return waiting().filter(send).length;
  }

  return { queue, waiting, deliver };
}
