create or replace function breakwater.refund_json(refund breakwater.refunds, currency text) returns json language sql stable as $$
  select json_build_object(
    'id', refund.id, 'orderId', refund.order_id, 'createdAt', breakwater.iso_time(refund.created_at),
    'lines', refund.lines, 'shipping', refund.shipping, 'tax', refund.tax, 'amount', refund.amount, 'currency', currency,
    'restock', refund.restock, 'reason', refund.reason,
    'amountToRepay', refund.amount_to_repay, 'state', refund.state, 'failureReason', refund.failure_reason)
$$;
