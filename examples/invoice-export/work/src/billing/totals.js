const TAX_RATE = 0.1;

export function totalOf(invoice) {
  return Math.floor(invoice.net * (1 + TAX_RATE));
}
