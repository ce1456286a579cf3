/*
 * A damaged file gives an error that names it, or the right answer, and a check of it always
 * finds the damage.
 */
#include <stdio.h>

#include "disk.h"
#include "fixture.h"
#include "lsm/maintain.h"
#include "lsm/record.h"
#include "lsm/verify.h"
#include "random.h"

typedef struct Saved
{
	WcArena *arena;
	WcFileInfo *files;
	WcBytes *contents;
	int count;
	const char *answer;
} Saved;

static Saved saved;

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

/* One run of each compression, a range delete, and a log of several commits. */
static int
save_store(void **state)
{
	fixture_setup(state);
	for (WcCompression compression = 0; compression <= WC_COMPRESSION_ZSTD; compression++)
	{
		fixture_set((WcFamilySettings){.versions = 3, .compression = compression});
		write_rows(compression, compression == WC_COMPRESSION_NONE ? 4 : 36);
		wc_maintain_flush(fixture.store);
	}
	wc_transaction_delete_range(fixture_target(), (WcRange){text("row05"), text("row07")},
								host.now);
	write_rows(10, 2);
	write_rows(11, 3);

	saved.arena = wc_arena_create(NULL);
	saved.answer =
		(const char *) wc_bytes_copy(saved.arena, text(fixture_read(fixture_spec(), WC_EVERYTHING)))
			.data;
	saved.files = wc_inspect_files(fixture.store, saved.arena, &saved.count);
	saved.contents = wc_alloc(saved.arena, (size_t) saved.count * sizeof(WcBytes));
	for (int i = 0; i < saved.count; i++)
		saved.contents[i] = wc_bytes_copy(saved.arena, disk_contents(saved.files[i].id));
	assert_int_equal(saved.count, 5);
	return 0;
}

static int
forget_store(void **state)
{
	wc_arena_destroy(saved.arena);
	return 0;
}

static void
restore(void)
{
	disk_format();
	for (int i = 0; i < saved.count; i++)
		disk_overwrite(saved.files[i].id, saved.contents[i]);
	fixture_restart(false);
}

static void
read_and_compact(void *argument)
{
	assert_string_equal(fixture_read(fixture_spec(), WC_EVERYTHING), saved.answer);
	wc_maintain_compact(fixture.store);
	assert_string_equal(fixture_read(fixture_spec(), WC_EVERYTHING), saved.answer);
}

static void
verify(void *file)
{
	wc_verify_file(fixture.store, wc_arena_create(host.arena), file);
}

/* Returns whether it failed. */
static bool
blames(const WcFileInfo *file, void (*work)(void *argument))
{
	if (host_try(fixture.engine, work, (void *) file) == FAILURE_NONE)
		return false;
	check(host.error_class == WC_ERROR_CORRUPT && strstr(host.message, wc_file_path(file->id).text),
		  "damage to %s gave: %s", wc_file_path(file->id).text, host.message);
	return true;
}

static void
check_damage(const WcFileInfo *file, WcBytes contents)
{
	restore();
	disk_overwrite(file->id, contents);
	assert_true(blames(file, verify));
	fixture_restart(false);
	blames(file, read_and_compact);
}

static void
sound_files(void **state)
{
	restore();
	for (int i = 0; i < saved.count; i++)
		assert_false(blames(&saved.files[i], verify));
	read_and_compact(NULL);
}

static void
each_byte_flipped(void **state)
{
	for (int i = 0; i < saved.count; i++)
	{
		WcBytes copy = wc_bytes_copy(saved.arena, saved.contents[i]);
		uint8_t *bytes = (uint8_t *) copy.data;

		for (size_t at = 0; at < copy.len; at++)
		{
			bytes[at] ^= (uint8_t) (1U << random_below(8));
			check_damage(&saved.files[i], copy);
			bytes[at] = saved.contents[i].data[at];
		}
	}
}

/* Cut there, a log or manifest looks like an earlier state of itself. */
static bool
is_record_boundary(int file, size_t length)
{
	size_t at = 0;

	if (saved.files[file].id.kind == WC_FILE_SSTABLE)
		return false;
	while (at < length)
		at += WC_RECORD_HEADER + wc_load32(saved.contents[file].data + at + 1);
	return at == length;
}

static void
each_cut(void **state)
{
	for (int i = 0; i < saved.count; i++)
		for (size_t length = 0; length < saved.contents[i].len; length++)
			if (!is_record_boundary(i, length))
				check_damage(&saved.files[i], wc_bytes(saved.contents[i].data, length));
}

static void
each_file_missing(void **state)
{
	for (int i = 0; i < saved.count; i++)
	{
		restore();
		wc_file_remove(saved.files[i].id);
		if (saved.files[i].id.kind != WC_FILE_MANIFEST)
			assert_true(blames(&saved.files[i], read_and_compact));
		else
		{
			assert_int_equal(host_try(fixture.engine, read_and_compact, NULL), FAILURE_RAISED);
			assert_int_equal(host.error_class, WC_ERROR_MISSING);
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_files),
		cmocka_unit_test(each_byte_flipped),
		cmocka_unit_test(each_cut),
		cmocka_unit_test(each_file_missing),
	};

	return cmocka_run_group_tests_name("damage", tests, save_store, forget_store);
}
