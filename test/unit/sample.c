/*
 * Writes the sample and keeps a copy of its files.
 */
#include "sample.h"

#include <stdio.h>

#include "disk.h"
#include "fixture.h"
#include "lsm/maintain.h"

Sample sample;

static void
write_rows(int64_t ts, int count)
{
	for (int i = 0; i < count; i++)
	{
		char row[16];

		snprintf(row, sizeof(row), "row%02d", i);
		fixture_put(row, i % 3 ? "often" : "seldom", ts, "a value that is like the other values");
	}
	fixture_delete("row01", "often", ts - 1, ts);
	fixture_commit();
}

int
sample_setup(void **state)
{
	fixture_setup(state);
	for (WcCompression compression = 0; compression <= WC_COMPRESSION_ZSTD; compression++)
	{
		fixture_set((WcFamilySettings){.versions = 3, .compression = compression});
		write_rows(compression, compression == WC_COMPRESSION_NONE ? 20 : 36);
		wc_maintain_flush(fixture.store);
	}
	wc_transaction_delete_range(fixture_target(), (WcRange){text("row05"), text("row07")},
								host.now);
	write_rows(10, 2);
	write_rows(11, 3);

	sample.arena = wc_arena_create(NULL);
	sample.answer = (const char *) wc_bytes_copy(sample.arena,
												 text(fixture_read(fixture_spec(), WC_EVERYTHING)))
						.data;
	sample.files = wc_inspect_files(fixture.store, sample.arena, &sample.count);
	sample.contents = wc_alloc(sample.arena, (size_t) sample.count * sizeof(WcBytes));
	for (int i = 0; i < sample.count; i++)
		sample.contents[i] = wc_bytes_copy(sample.arena, disk_contents(sample.files[i].id));
	assert_int_equal(sample.count, 5);
	return 0;
}

int
sample_teardown(void **state)
{
	wc_arena_destroy(sample.arena);
	return 0;
}

void
sample_restore(void)
{
	disk_format();
	for (int i = 0; i < sample.count; i++)
		disk_overwrite(sample.files[i].id, sample.contents[i]);
	fixture_restart(false);
}
