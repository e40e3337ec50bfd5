import { totalOf } from "../billing/totals.js";

export function format(invoices) {
  return invoices.map((invoice) => `${invoice.customer} owes ${totalOf(invoice)}`).join("\n");
}
