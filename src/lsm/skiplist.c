/*
 * A node is complete before a release store links it in, so a reader sees all of it or none.
 */
#include "lsm/skiplist.h"

/* A NULL node stands for the head. */
static inline WcLink *
link_of(const WcSkiplist *list, const WcNode *node, int level)
{
	return node ? (WcLink *) node - 1 - level : (WcLink *) &list->head[level];
}

static inline WcNode *
follow(const WcSkiplist *list, const WcNode *node, int level)
{
	return atomic_load_explicit(link_of(list, node, level), memory_order_acquire);
}

int
wc_node_height(uint64_t seed)
{
	uint64_t mixed = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15);

	mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0x9E3779B97F4A7C15);
	return WC_MIN(1 + __builtin_clzll(mixed | 1) / 2, WC_SKIPLIST_HEIGHT);
}

WcNode *
wc_node_build(void *memory, int height, WcFamilyId family, const WcCell *cell, WcBytes value)
{
	WcNode *node = (WcNode *) ((WcLink *) memory + height);
	const WcColumnKey *key = &cell->key;

	node->ts = cell->ts;
	node->seq = cell->seq;
	node->row_len = (uint32_t) key->row.len;
	node->qualifier_len = (uint32_t) key->qualifier.len;
	node->value_len = (uint32_t) value.len;
	node->family = family;
	node->area = (uint8_t) key->area;
	node->kind = (uint8_t) cell->kind;
	node->height = (uint8_t) height;
	memcpy(node->bytes, key->row.data, key->row.len);
	memcpy(node->bytes + key->row.len, key->qualifier.data, key->qualifier.len);
	memcpy(node->bytes + key->row.len + key->qualifier.len, value.data, value.len);
	return node;
}

/* A NULL key lies after all of its family. */
static inline int
compare_to_key(const WcNode *node, WcFamilyId family, const WcColumnKey *key)
{
	WcColumnKey node_key = wc_node_key(node);

	if (node->family != family)
		return node->family < family ? -1 : 1;
	return key ? wc_key_compare(&node_key, key) : -1;
}

bool
wc_node_precedes(const WcNode *a, const WcNode *b)
{
	WcCell first = wc_node_cell(a, WC_WRITER_SETTLED);
	WcCell second = wc_node_cell(b, WC_WRITER_SETTLED);
	int order = compare_to_key(a, b->family, &second.key);

	return order != 0 ? order < 0 : wc_version_precedes(&first, &second);
}

/* Moves the finger, the last node before the one inserted last on each level, up to node. */
static void
move_finger(const WcSkiplist *list, WcNode **finger, const WcNode *node)
{
	const WcNode *bound = NULL; /* known not to precede node */
	WcNode *before;
	int level = 0;

	for (; level < WC_SKIPLIST_HEIGHT; level++)
	{
		const WcNode *next = follow(list, finger[level], level);

		if (next == NULL || !wc_node_precedes(next, node))
		{
			bound = next;
			break;
		}
	}
	if (level == 0)
		return;

	before = finger[level - 1];
	while (level-- > 0)
	{
		WcNode *next;

		while ((next = follow(list, before, level)) != bound && wc_node_precedes(next, node))
			before = next;
		finger[level] = before;
		bound = next;
	}
}

void
wc_skiplist_insert(WcSkiplist *list, WcNode *const *nodes, size_t count)
{
	WcNode *finger[WC_SKIPLIST_HEIGHT] = {0};

	for (size_t i = 0; i < count; i++)
	{
		WcNode *node = nodes[i];

		move_finger(list, finger, node);
		for (int level = 0; level < node->height; level++)
		{
			atomic_init(link_of(list, node, level), follow(list, finger[level], level));
			atomic_store_explicit(link_of(list, finger[level], level), node, memory_order_release);
			finger[level] = node;
		}
	}
}

const WcNode *
wc_skiplist_seek(const WcSkiplist *list, WcFamilyId family, const WcColumnKey *key, WcSeek mode)
{
	const WcNode *before = NULL;
	const WcNode *bound = NULL;

	for (int level = WC_SKIPLIST_HEIGHT - 1; level >= 0; level--)
	{
		const WcNode *next;

		while ((next = follow(list, before, level)) != bound && next != NULL &&
			   wc_seek_passes(compare_to_key(next, family, key), mode))
			before = next;
		bound = next;
	}
	return mode == WC_SEEK_BEFORE ? before : bound;
}
