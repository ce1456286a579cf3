/*
 * The simulation's scans. Each keeps its snapshot over many seeks, and may stop anywhere for as
 * long as it likes.
 */
#include "random.h"
#include "world.h"

typedef struct ReadCall
{
	Connection *connection;
	Reader *reader;
	uint64_t cells;
	bool skips;
	int row;
	WcRowChanges changes;
} ReadCall;

void
reader_close(Reader *reader)
{
	if (reader->arena != NULL)
		wc_arena_destroy(reader->arena);
	*reader = (Reader){0};
}

static void
open_reader(Reader *reader, int store)
{
	reader_close(reader);
	reader->arena = wc_arena_create(host.arena);
	reader->store = store;
	reader->snapshot = host_snapshot(reader->arena);
}

static void
replay(const Connection *connection, const Reader *reader)
{
	model_clear(&world.model);
	for (size_t i = 0; i < world.published.count; i++)
	{
		const Write *write = &world.published.items[i];

		if (write->store == reader->store && host_snapshot_sees(reader->snapshot, write->xid))
			model_apply(&world.model, write);
	}
	for (size_t i = 0; i < connection->writes.count; i++)
		if (connection->writes.items[i].store == reader->store)
			model_apply(&world.model, &connection->writes.items[i]);
	model_expire(&world.model, reader->snapshot->base.time);
}

static void
find_batch(const Connection *connection, Reader *reader)
{
	if (connection->transaction != NULL)
		reader->snapshot->base.batch = wc_transaction_find_batch(
			connection->transaction, world_store(connection, reader->store)->id);
}

static void
seek(void *argument)
{
	const ReadCall *call = argument;
	Reader *reader = call->reader;

	if (reader->scan == NULL)
		reader->scan = wc_scan_create(reader->arena, world_store(call->connection, reader->store),
									  &reader->snapshot->base);
	find_batch(call->connection, reader);
	wc_scan_seek(reader->scan, reader->spec, reader->rows);
}

static void
end_seek(Reader *reader)
{
	if (reader->seek_arena != NULL)
		wc_arena_destroy(reader->seek_arena);
	reader->seek_arena = NULL;
}

static void
read_cells(void *argument)
{
	const ReadCall *call = argument;
	Reader *reader = call->reader;

	for (uint64_t i = 0; i < call->cells && reader->seek_arena != NULL; i++)
	{
		const WcScanCell *cell;

		if (call->skips && one_in(4))
		{
			trace(call->connection, "skip row");
			wc_scan_skip_row(reader->scan);
			answer_skip_row(reader->answer);
		}
		cell = wc_scan_next(reader->scan);
		answer_check(reader->answer, cell);
		if (cell == NULL)
			end_seek(reader);
	}
}

static bool
attempt(void (*work)(void *argument), ReadCall *call)
{
	bool succeeded = world_try(call->connection, work, call);

	if (!succeeded)
		reader_close(call->reader);
	return succeeded;
}

static void
start_scan(ReadCall *call, bool everything)
{
	Connection *connection = call->connection;
	Reader *reader = call->reader;
	const WcScanSpec *spec;
	WcArena *arena;

	end_seek(reader);
	arena = reader->seek_arena = wc_arena_create(reader->arena);
	spec = reader->spec = everything ? workload_full_scan(&world.workload, arena)
									 : workload_scan(&world.workload, arena, host.now);
	reader->rows = everything ? WC_EVERYTHING : workload_rows(&world.workload, arena);
	reader->snapshot->base.command = ++connection->command;
	reader->snapshot->base.time = host.now;
	replay(connection, reader);
	reader->answer = answer_create(arena, &world.model, spec, reader->rows);

	trace(connection,
		  "reader %td seeks in store %d after %" PRIu64 " commits: ts [%" PRId64 ", %" PRId64
		  "), versions %" PRId64 ", reverse %d %d, numbered %d, every_row %d, lost %d",
		  reader - connection->readers, reader->store, reader->snapshot->commits, spec->min_ts,
		  spec->max_ts, (int64_t) spec->max_versions, spec->reverse_rows, spec->reverse_columns,
		  spec->number_versions, spec->every_row, spec->report_lost);
	if (attempt(seek, call))
		attempt(read_cells, call);
}

void
reader_seek(Connection *connection)
{
	Reader *reader = &connection->readers[random_below(READERS)];
	ReadCall call = {connection, reader, .cells = one_in(2) ? UINT64_MAX : random_below(6)};

	if (connection->phase > PHASE_WRITING)
		return;
	if (reader->arena == NULL || one_in(2))
		open_reader(reader, (int) random_below((uint64_t) world.workload.nstores));
	call.skips = one_in(6);
	start_scan(&call, one_in(5));
	if (reader->seek_arena == NULL && !one_in(4))
		reader_close(reader);
}

void
reader_read_everything(Connection *connection, int store)
{
	Reader *reader = &connection->readers[0];

	open_reader(reader, store);
	start_scan(&(ReadCall){connection, reader, .cells = UINT64_MAX}, true);
	reader_close(reader);
}

void
reader_read_some(Connection *connection)
{
	Reader *reader = &connection->readers[random_below(READERS)];
	ReadCall call = {connection, reader, .cells = ONE_OF(uint64_t, 1, 1, 3, 10, UINT64_MAX)};

	if (reader->seek_arena == NULL)
		return;
	trace(connection, "reader %td reads on", reader - connection->readers);
	call.skips = one_in(4);
	attempt(read_cells, &call);
	if (reader->seek_arena == NULL && one_in(2))
		reader_close(reader);
}

static bool
changed_by_others(const Reader *reader, int row)
{
	WcArena *arena = wc_arena_create(host.arena);
	const Snapshot *latest = host_snapshot(arena);
	bool changed = false;

	for (size_t i = 0; i < world.published.count && !changed; i++)
	{
		const Write *write = &world.published.items[i];

		changed = write->store == reader->store && host_snapshot_sees(latest, write->xid) &&
				  !host_snapshot_sees(reader->snapshot, write->xid) &&
				  write_touches_row(&world.workload.names, write, row);
	}
	wc_arena_destroy(arena);
	return changed;
}

static void
find_changes(void *argument)
{
	ReadCall *call = argument;

	find_batch(call->connection, call->reader);
	call->changes = wc_scan_row_changes(call->reader->scan, world.workload.names.rows[call->row]);
}

void
reader_row_changes(Connection *connection)
{
	Reader *reader = &connection->readers[random_below(READERS)];
	int row = (int) random_below((uint64_t) world.workload.names.nrows);
	ReadCall call = {connection, reader, .row = row};
	WcRowChanges wanted = {0};

	if (reader->scan == NULL)
		return;
	wanted.by_others = changed_by_others(reader, row);
	for (size_t i = 0; i < connection->writes.count; i++)
	{
		const Write *write = &connection->writes.items[i];

		if (write->store != reader->store || !write_touches_row(&world.workload.names, write, row))
			continue;
		wanted.by_this_command |= write->command == reader->snapshot->base.command;
		wanted.by_later_command |= write->command > reader->snapshot->base.command;
	}

	trace(connection, "reader %td looks for changes to row %d", reader - connection->readers, row);
	if (!attempt(find_changes, &call))
		return;

	/* A commit during the call may count or not. */
	if (call.changes.by_others)
		wanted.by_others = changed_by_others(reader, row);
	assert_int_equal(call.changes.by_others, wanted.by_others);
	assert_int_equal(call.changes.by_this_command, wanted.by_this_command);
	assert_int_equal(call.changes.by_later_command, wanted.by_later_command);
}
