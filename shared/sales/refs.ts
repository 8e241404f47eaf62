export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** A reservation or an order, as a caller names it. With a shopper, anyone else's is not found. */
export interface Ref {
  id: string;
  shopperId?: string;
}
