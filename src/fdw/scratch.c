#include "postgres.h"

#include "commands/tablespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "fdw/scratch.h"

#define FIRST_ALLOCATION 256

struct WcScratch
{
	EState *estate;
	char *memory;
	size_t allocated;
	size_t file_start; /* offsets from here on are in the file */
	File file;         /* negative until it is needed */
};

WcScratch *
wc_scratch_create(EState *estate)
{
	WcScratch *scratch = MemoryContextAlloc(estate->es_query_cxt, sizeof(WcScratch));

	scratch->estate = estate;
	scratch->memory = MemoryContextAllocZero(estate->es_query_cxt, FIRST_ALLOCATION);
	scratch->allocated = FIRST_ALLOCATION;
	scratch->file_start = Min((size_t) work_mem * 1024, MaxAllocSize);
	scratch->file = -1;
	return scratch;
}

/* Allocates the part of the given bytes that belongs in memory, and returns its length. */
static size_t
reserve_memory(WcScratch *scratch, uint64 offset, size_t len)
{
	if (offset >= scratch->file_start)
		return 0;

	size_t end = Min(offset + len, scratch->file_start);

	if (end > scratch->allocated)
	{
		size_t size = Min(end * 2, scratch->file_start);

		scratch->memory = repalloc(scratch->memory, size);
		memset(scratch->memory + scratch->allocated, 0, size - scratch->allocated);
		scratch->allocated = size;
	}
	return end - offset;
}

/* Runs when the statement succeeds; after an error the resource owner closes the file. */
static void
close_file(Datum file)
{
	FileClose(DatumGetInt32(file));
}

static File
get_file(WcScratch *scratch)
{
	if (scratch->file < 0)
	{
		PrepareTempTablespaces();
		scratch->file = OpenTemporaryFile(false);
		RegisterExprContextCallback(CreateExprContext(scratch->estate), close_file,
									Int32GetDatum(scratch->file));
	}
	return scratch->file;
}

void
wc_scratch_write(WcScratch *scratch, uint64 offset, const void *data, size_t len)
{
	size_t head = reserve_memory(scratch, offset, len);
	int tail = (int) (len - head);

	if (head > 0)
		memcpy(scratch->memory + offset, data, head);
	if (tail > 0 &&
		FileWrite(get_file(scratch), (char *) data + head, tail,
				  (off_t) (offset + head - scratch->file_start), WAIT_EVENT_BUFFILE_WRITE) != tail)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(scratch->file)));
}

void
wc_scratch_read(WcScratch *scratch, uint64 offset, void *data, size_t len)
{
	size_t head = reserve_memory(scratch, offset, len);
	int tail = (int) (len - head);

	memset(data, 0, len);
	if (head > 0)
		memcpy(data, scratch->memory + offset, head);
	if (tail > 0 &&
		FileRead(get_file(scratch), (char *) data + head, tail,
				 (off_t) (offset + head - scratch->file_start), WAIT_EVENT_BUFFILE_READ) < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(scratch->file)));
}
