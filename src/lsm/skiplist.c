/*
 * A node is complete before a release store links it in, so a reader sees all of it or none.
 */
#include "lsm/skiplist.h"

#define SEARCHES_AT_ONCE 16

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

static inline bool
precedes(const WcNode *a, const WcNode *b)
{
	WcCell first;
	WcCell second;
	int order = a->family - b->family;

	if (order == 0)
		order = wc_bytes_compare(wc_node_key(a).row, wc_node_key(b).row);
	if (order != 0)
		return order < 0;

	first = wc_node_cell(a, WC_WRITER_SETTLED);
	second = wc_node_cell(b, WC_WRITER_SETTLED);
	order = wc_column_compare(&first.key, &second.key);
	return order != 0 ? order < 0 : wc_version_precedes(&first, &second);
}

bool
wc_node_precedes(const WcNode *a, const WcNode *b)
{
	return precedes(a, b);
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

		if (next == NULL || !precedes(next, node))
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

		while ((next = follow(list, before, level)) != bound && precedes(next, node))
			before = next;
		finger[level] = before;
		bound = next;
	}
}

/* The search for the place of a row's first node, which the row's other nodes follow. */
typedef struct Search
{
	size_t first;
	int level;
	WcNode *before;
	WcNode *next;
	WcNode *finger[WC_SKIPLIST_HEIGHT];
} Search;

/* Makes one comparison, and starts fetching the node for the next. False once it is done. */
static inline bool
step_search(const WcSkiplist *list, Search *search, const WcNode *node)
{
	WcNode *bound = search->next;

	if (bound != NULL && precedes(bound, node))
	{
		search->before = bound;
		search->next = follow(list, bound, search->level);
	}
	else
		do
		{
			search->finger[search->level] = search->before;
			if (--search->level < 0)
				return false;
			search->next = follow(list, search->before, search->level);
		} while (search->next == bound);

	if (search->next != NULL)
	{
		__builtin_prefetch(link_of(list, search->next, search->level));
		__builtin_prefetch(search->next->bytes);
	}
	return true;
}

static void
run_searches(const WcSkiplist *list, WcNode *const *nodes, Search *searches, int count)
{
	for (int running = count; running > 0;)
		for (Search *search = searches; search < searches + count; search++)
			if (search->level >= 0 && !step_search(list, search, nodes[search->first]))
				running--;
}

static void
link_node(WcSkiplist *list, WcNode **finger, WcNode *node)
{
	move_finger(list, finger, node);
	for (int level = 0; level < node->height; level++)
	{
		atomic_init(link_of(list, node, level), follow(list, finger[level], level));
		atomic_store_explicit(link_of(list, finger[level], level), node, memory_order_release);
		finger[level] = node;
	}
}

static bool
starts_row(WcNode *const *nodes, size_t index)
{
	return index == 0 ||
		   !wc_bytes_equal(wc_node_key(nodes[index - 1]).row, wc_node_key(nodes[index]).row);
}

/*
 * Nearly each step of a search misses the processor's cache, so several searches take turns while
 * their nodes load. Rows are linked last first, which leaves the others' results true.
 */
void
wc_skiplist_insert(WcSkiplist *list, WcNode *const *nodes, size_t count)
{
	const int top = WC_SKIPLIST_HEIGHT - 1;
	Search searches[SEARCHES_AT_ONCE];

	while (count > 0)
	{
		int nsearches = 0;

		for (size_t i = count; i-- > 0 && nsearches < SEARCHES_AT_ONCE;)
			if (starts_row(nodes, i))
			{
				Search *search = &searches[nsearches++];

				search->first = i;
				search->level = top;
				search->before = NULL;
				search->next = follow(list, NULL, top);
			}
		run_searches(list, nodes, searches, nsearches);
		for (Search *search = searches; search < searches + nsearches; count = search++->first)
			for (size_t i = search->first; i < count; i++)
				link_node(list, search->finger, nodes[i]);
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
