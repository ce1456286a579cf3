/*
 * A most-significant-digit radix sort. A node's sort key is read as a series of 64-bit words, and
 * the current word sits beside the pointer, so most passes never touch a node. Only nodes that tie
 * on a word load the next one.
 */
#include "lsm/sort.h"

/* Groups up to these sizes are sorted by comparing whole keys, and by comparing their words. */
#define TINY_GROUP 6
#define SMALL_GROUP 48
#define BYTES_PER_WORD 7 /* the eighth says how many are used, so that a prefix sorts first */
#define PREFETCH_DISTANCE 8

typedef enum Field
{
	FIELD_FAMILY,
	FIELD_ROW,
	FIELD_AREA,
	FIELD_QUALIFIER,
	FIELD_TS,
	FIELD_KIND,
	FIELD_SEQ
} Field;

typedef struct Item
{
	uint64_t word;
	WcNode *node;
} Item;

/* Items that agree on everything before the word that they hold. */
typedef struct Group
{
	size_t start;
	size_t count;
	Field field;
	uint32_t offset; /* into the row or the qualifier */
} Group;

typedef struct Sorter
{
	WcArena *arena;
	Item *items;
	Item *spare;
	WC_VECTOR(Group) groups;
} Sorter;

static inline uint64_t
string_word(const uint8_t *bytes, uint32_t len, uint32_t offset)
{
	uint32_t rest = len - offset;
	uint64_t word = 0;

	if (rest > BYTES_PER_WORD)
		return wc_load_big_endian(bytes + offset) | UINT8_MAX;
	for (uint32_t i = 0; i < rest; i++)
		word |= (uint64_t) bytes[offset + i] << (56 - 8 * i);
	return word | rest;
}

static inline uint64_t
word_of(const WcNode *node, const Group *group)
{
	switch (group->field)
	{
		case FIELD_FAMILY:
			return node->family;
		case FIELD_ROW:
			return string_word(node->bytes, node->row_len, group->offset);
		case FIELD_AREA:
			return node->area;
		case FIELD_QUALIFIER:
			return string_word(node->bytes + node->row_len, node->qualifier_len, group->offset);
		case FIELD_TS:
			return (uint64_t) node->ts ^ (uint64_t) INT64_MAX;
		case FIELD_KIND:
			return node->kind;
		case FIELD_SEQ:
			break;
	}
	return ~node->seq;
}

static void
load_words(Sorter *sorter, const Group *group)
{
	Item *items = sorter->items + group->start;

	for (size_t i = 0; i < group->count; i++)
	{
		if (i + PREFETCH_DISTANCE < group->count)
			__builtin_prefetch(items[i + PREFETCH_DISTANCE].node->bytes);
		items[i].word = word_of(items[i].node, group);
	}
}

static inline void
insertion_sort(Item *items, size_t count, bool break_ties)
{
	for (size_t i = 1; i < count; i++)
	{
		Item item = items[i];
		size_t at = i;

		for (; at > 0 && (item.word != items[at - 1].word
							  ? item.word < items[at - 1].word
							  : break_ties && wc_node_precedes(item.node, items[at - 1].node));
			 at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void
schedule(Sorter *sorter, Group group)
{
	if (group.count > TINY_GROUP)
		wc_vector_push(sorter->arena, &sorter->groups, group);
	else
		insertion_sort(sorter->items + group.start, group.count, true);
}

static void
split_small_group(Sorter *sorter, Group group)
{
	const Item *items = sorter->items + group.start;
	size_t start = 0;

	insertion_sort(sorter->items + group.start, group.count, false);
	for (size_t i = 1; i <= group.count; i++)
	{
		if (i < group.count && items[i].word == items[start].word)
			continue;
		if (i - start > 1)
			schedule(sorter, (Group){group.start + start, i - start, group.field, group.offset});
		start = i;
	}
}

/* The group agrees on its word too. Sequence numbers differ, so it is not the last field. */
static void
move_to_next_word(Sorter *sorter, Group group)
{
	bool string_goes_on = (group.field == FIELD_ROW || group.field == FIELD_QUALIFIER) &&
						  (uint8_t) sorter->items[group.start].word > BYTES_PER_WORD;

	if (string_goes_on)
		group.offset += BYTES_PER_WORD;
	else
	{
		group.field++;
		group.offset = 0;
	}
	load_words(sorter, &group);
	schedule(sorter, group);
}

/* Splits the group on the highest eight bits in which its words differ. */
static void
distribute(Sorter *sorter, Group group, uint64_t differences)
{
	Item *items = sorter->items + group.start;
	int shift = WC_MAX(56 - __builtin_clzll(differences), 0);
	uint32_t ends[256] = {0};
	uint32_t start = 0;

	for (size_t i = 0; i < group.count; i++)
		ends[(uint8_t) (items[i].word >> shift)]++;
	for (int digit = 0; digit < 256; digit++)
	{
		uint32_t count = ends[digit];

		ends[digit] = start;
		start += count;
	}
	for (size_t i = 0; i < group.count; i++)
		sorter->spare[ends[(uint8_t) (items[i].word >> shift)]++] = items[i];
	memcpy(items, sorter->spare, group.count * sizeof(Item));

	start = 0;
	for (int digit = 0; digit < 256; start = ends[digit++])
		if (ends[digit] - start > 1)
			schedule(sorter,
					 (Group){group.start + start, ends[digit] - start, group.field, group.offset});
}

static void
sort_items(Sorter *sorter, size_t count)
{
	Group all = {0, count, FIELD_FAMILY, 0};

	load_words(sorter, &all);
	schedule(sorter, all);
	while (sorter->groups.count > 0)
	{
		Group group = sorter->groups.items[--sorter->groups.count];
		const Item *items = sorter->items + group.start;
		uint64_t differences = 0;

		wc_check_interrupts();
		for (size_t i = 1; i < group.count; i++)
			differences |= items[i].word ^ items[0].word;
		if (differences != 0 && group.count <= SMALL_GROUP)
			split_small_group(sorter, group);
		else if (differences != 0)
			distribute(sorter, group, differences);
		else if (group.field != FIELD_SEQ)
			move_to_next_word(sorter, group);
	}
}

void
wc_sort_nodes(WcArena *parent, WcNode **nodes, size_t count)
{
	Item few[TINY_GROUP];
	Sorter sorter = {.items = few};

	if (count > TINY_GROUP)
	{
		sorter.arena = wc_arena_create(parent);
		sorter.items = wc_alloc(sorter.arena, count * sizeof(Item));
		sorter.spare = wc_alloc(sorter.arena, count * sizeof(Item));
	}
	for (size_t i = 0; i < count; i++)
		sorter.items[i].node = nodes[i];
	sort_items(&sorter, count);
	for (size_t i = 0; i < count; i++)
		nodes[i] = sorter.items[i].node;
	if (sorter.arena != NULL)
		wc_arena_destroy(sorter.arena);
}
