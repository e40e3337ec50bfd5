import { invoices } from "../billing/invoices.js";
import { format } from "./format.js";

console.log(format(invoices));
