import { totalOf } from "../billing/totals.js";

const HEADER = ["number", "customer", "total"];

export function format(invoices) {
  const rows = invoices.map((invoice) => [invoice.number, invoice.customer, totalOf(invoice)]);
  return [HEADER, ...rows].map((cells) => cells.join(",")).join("\n");
}
