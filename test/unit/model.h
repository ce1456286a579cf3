/*
 * The map as its rules describe it: a plain array of columns, changed one write at a time.
 *
 * Rows and qualifiers are numbered by their places in sorted lists of names.
 */
#ifndef WC_TEST_MODEL_H
#define WC_TEST_MODEL_H

#include "base/family.h"
#include "base/vector.h"

#define FAMILIES 3
#define MAX_ROWS 40
#define MAX_QUALIFIERS 20

/* The column of a row's marker, and the target of a delete from a whole family. */
#define MARKER MAX_QUALIFIERS
#define ALL_COLUMNS (-1)

typedef struct Names
{
	WcFamilyId families[FAMILIES];
	int nfamilies;
	WcBytes rows[MAX_ROWS];
	int nrows;
	WcBytes qualifiers[MAX_QUALIFIERS];
	int nqualifiers;
} Names;

typedef enum WriteKind
{
	WRITE_PUT,
	WRITE_DELETE,
	WRITE_DELETE_RANGE,
	WRITE_SETTINGS
} WriteKind;

typedef struct Write
{
	WriteKind kind;
	int family;
	int row;
	int column;
	int64_t ts; /* of a put; a delete covers [ts, end_ts) */
	int64_t end_ts;
	WcBytes value;
	WcRange rows;
	WcFamilySettings settings;
	int64_t time;

	int store;
	uint64_t xid;
	uint32_t command;
} Write;

typedef WC_VECTOR(Write) Writes;

typedef struct Version
{
	int64_t ts;
	WcBytes value;
} Version;

/* Newest first. */
typedef WC_VECTOR(Version) Versions;

typedef struct Column
{
	Versions live;
	Versions lost; /* pushed out, and not deleted, expired or written again since */

	/* Of all that were pushed out since the column was last deleted whole. */
	int64_t lowest_lost;
	int64_t highest_lost;
} Column;

/* Set the arena and the names, and zero the rest. */
typedef struct Model
{
	WcArena *arena;
	const Names *names;
	WcFamilySettings settings[FAMILIES];
	Column columns[FAMILIES][MAX_ROWS][MAX_QUALIFIERS + 1];
} Model;

extern void model_clear(Model *model);
extern void model_apply(Model *model, const Write *write);
extern void model_expire(Model *model, int64_t time);

extern bool write_touches_row(const Names *names, const Write *write, int row);

#endif
