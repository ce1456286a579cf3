/*
 * The values of deletes and lost-version marks, and summaries of entries.
 */
#include "base/cell.h"

#include "base/coding.h"

WcBytes
wc_span_encode(WcSpan span, uint8_t buffer[WC_SPAN_SIZE])
{
	wc_store64(buffer, (uint64_t) span.low);
	wc_store64(buffer + 8, (uint64_t) span.high);
	wc_store64(buffer + 16, (uint64_t) span.time);
	return wc_bytes(buffer, WC_SPAN_SIZE);
}

/* Every source has checked the length. It is empty only if the source could not be read. */
WcSpan
wc_span_decode(WcBytes value)
{
	if (value.len != WC_SPAN_SIZE)
		return (WcSpan){0, 0, 0};
	return (WcSpan){(int64_t) wc_load64(value.data), (int64_t) wc_load64(value.data + 8),
					(int64_t) wc_load64(value.data + 16)};
}

WcBytes
wc_span_retime(WcBytes value, int64_t time, uint8_t buffer[WC_SPAN_SIZE])
{
	WcSpan span = wc_span_decode(value);

	span.time = time;
	return wc_span_encode(span, buffer);
}

void
wc_summary_merge(WcCellSummary *summary, const WcCellSummary *other)
{
	summary->cells += other->cells;
	summary->deletes += other->deletes;
	summary->partial_deletes += other->partial_deletes;
	summary->lost += other->lost;
	summary->min_ts = WC_MIN(summary->min_ts, other->min_ts);
	summary->max_ts = WC_MAX(summary->max_ts, other->max_ts);
	summary->first_delete_time = WC_MIN(summary->first_delete_time, other->first_delete_time);
}
