export const invoices = [
  { number: 1001, customer: "Northwind", net: 1200 },
  { number: 1002, customer: "Acme, Inc.", net: 450 },
];
